use feedex_protocol::{hub::Event, *};

use crate::cast::*;

const NONCE: Nonce = Nonce([1; 16]);

fn hub() -> Hub {
    Hub::new(NOW, root().public(), welcome(), 1)
}

fn hello(name: u8, nonce: Nonce) -> Message {
    let hello = Hello { peer: key(name).public(), root: root().public(), nonce };
    Message::Hello(Box::new(Signed::new(hello, &key(name))))
}

/// Adds a tab that follows `address`. With no list of neighbours, it is in relay-only mode.
fn join(hub: &mut Hub, name: u8, address: FeedAddress, neighbours: Option<&[u8]>) -> LinkId {
    let link = hub.add_tab(NOW, NONCE);
    let presence = neighbours.map(|names| Presence {
        neighbours: names.iter().map(|&name| key(name).public()).collect(),
        has_room: true,
        carries: true,
    });
    for message in [hello(name, NONCE), Message::Follow(vec![address]), Message::Presence(presence)]
    {
        hub.handle_message(NOW, link, message);
    }
    events(hub);
    link
}

fn events(hub: &mut Hub) -> Vec<Event> {
    std::iter::from_fn(|| hub.poll_event()).collect()
}

fn answer(hub: &mut Hub, link: LinkId, message: Message) -> Event {
    hub.handle_message(NOW, link, message);
    events(hub).pop().unwrap()
}

/// How many tabs get the body of a new bundle, and how many a notice.
fn publish(hub: &mut Hub, address: &FeedAddress) -> (usize, usize) {
    hub.publish(&chain(&signer(), address, 1)[0]);
    let events = events(hub);
    let bodies = events.iter().filter(|e| matches!(e, Event::Send(_, Message::Bundle(_)))).count();
    (bodies, events.len() - bodies)
}

#[test]
fn replayed_hello_is_cut() {
    let mut hub = hub();
    let link = hub.add_tab(NOW, NONCE);
    let event = answer(&mut hub, link, hello(1, Nonce([2; 16])));
    assert!(matches!(event, Event::Close(_, CloseReason::Forged)));
}

#[test]
fn linked_tabs_share_one_body_and_a_lone_tab_gets_its_own() {
    let mut hub = hub();
    join(&mut hub, 1, feed(), Some(&[2]));
    join(&mut hub, 2, feed(), Some(&[1, 3]));
    join(&mut hub, 3, feed(), Some(&[2]));
    assert_eq!(publish(&mut hub, &feed()), (1, 2));
    join(&mut hub, 4, feed(), Some(&[1, 2, 3]));
    assert_eq!(publish(&mut hub, &feed()), (2, 2), "a link that one end claims does not count");
}

#[test]
fn feed_with_a_password_is_sent_to_each_tab_and_introduces_nobody() {
    let mut hub = hub();
    let first = join(&mut hub, 1, password_feed(), Some(&[2]));
    join(&mut hub, 2, password_feed(), Some(&[1]));
    join(&mut hub, 3, password_feed(), Some(&[]));
    assert_eq!(publish(&mut hub, &password_feed()), (3, 0));
    let event = answer(&mut hub, first, Message::Seek(vec![(password_feed().id(), 0)]));
    assert!(matches!(event, Event::Send(_, Message::Candidates(none)) if none.is_empty()));
}

#[test]
fn relay_only_tab_is_neither_named_nor_reachable() {
    let mut hub = hub();
    let seeker = join(&mut hub, 1, feed(), Some(&[]));
    join(&mut hub, 2, feed(), Some(&[]));
    join(&mut hub, 3, feed(), None);
    let event = answer(&mut hub, seeker, Message::Seek(vec![(feed().id(), 0)]));
    let named = [Candidate { peer: key(2).public(), follows: 1 }];
    assert!(matches!(event, Event::Send(_, Message::Candidates(all)) if all == named));

    let signal = Signal { from: key(1).public(), to: key(3).public(), call: 1, step: Step::Refuse };
    let event = answer(&mut hub, seeker, Message::Signal(Box::new(Signed::new(signal, &key(1)))));
    assert!(matches!(event, Event::Send(to, Message::Unreachable(_)) if to == seeker));
}

#[test]
fn tab_that_has_not_shown_the_address_gets_no_bundle() {
    let mut hub = hub();
    join(&mut hub, 1, feed(), None);
    let stranger = join(&mut hub, 2, password_feed(), None);
    hub.publish(&bundle());
    let event = answer(&mut hub, stranger, Message::Want(bundle().reference()));
    assert!(matches!(event, Event::Send(to, Message::Missing(_)) if to == stranger));
}
