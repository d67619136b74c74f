use feedex_protocol::{FrameError, Framer, limits};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Moves frames both ways until none is left, and gives the messages that `to` received.
fn settle(from: &mut Framer, to: &mut Framer) -> Vec<Vec<u8>> {
    let mut messages = Vec::new();
    while let Some(frame) = from.poll_frame() {
        assert!(frame.len() <= 16 * 1024);
        messages.extend(to.handle_frame(&frame).unwrap());
        while let Some(acknowledgement) = to.poll_frame() {
            assert_eq!(from.handle_frame(&acknowledgement), Ok(None));
        }
    }
    messages
}

#[test]
fn messages_of_any_size_arrive_whole() {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut from, mut to) = (Framer::default(), Framer::default());
    let edges = [1, 16_382, 16_383, 16_384, 32_766, limits::MESSAGE_BYTES];
    let sizes: Vec<_> = (0..50).map(|_| rng.random_range(1..100_000)).chain(edges).collect();
    for size in sizes {
        let message: Vec<_> = (0..size).map(|at| (at % 251) as u8).collect();
        from.send(message.clone()).unwrap();
        assert!(settle(&mut from, &mut to) == [message], "{size} bytes");
    }
}

#[test]
fn sender_stops_at_the_window_and_a_small_message_then_overtakes() {
    let (mut from, mut to) = (Framer::default(), Framer::default());
    from.send(vec![1; 1_000_000]).unwrap();
    let window: Vec<_> = std::iter::from_fn(|| from.poll_frame()).collect();
    assert_eq!(window.len(), 4);

    from.send(vec![2; 10]).unwrap();
    for frame in window {
        to.handle_frame(&frame).unwrap();
        from.handle_frame(&to.poll_frame().unwrap()).unwrap();
    }
    let sizes: Vec<_> = settle(&mut from, &mut to).iter().map(Vec::len).collect();
    assert_eq!(sizes, [10, 1_000_000]);
}

#[test]
fn senseless_frames_are_refused() {
    for frame in [&[][..], &[0], &[4], &[4, 0], &[9, 1], &[0; 16 * 1024 + 1]] {
        assert_eq!(Framer::default().handle_frame(frame), Err(FrameError::Malformed));
    }
}

#[test]
fn endless_message_and_endless_queue_are_refused() {
    let mut framer = Framer::default();
    let taken = (0..1000).take_while(|_| framer.handle_frame(&[0; 16 * 1024]).is_ok()).count();
    assert_eq!(taken, limits::MESSAGE_BYTES / (16 * 1024 - 1));
    framer.send(vec![0; limits::QUEUE_BYTES]).unwrap();
    assert_eq!(framer.send(vec![0]), Err(FrameError::Stalled));
}
