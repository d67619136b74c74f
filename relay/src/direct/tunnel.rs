//! The relay's end of a tunnel: one link, and requests for the same routes that HTTP reaches.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use axum::{
    Router,
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{Method, header},
};
use feedex_protocol::{
    limits,
    tunnel::{BODY_BYTES, Parcel, REQUESTS, Tunnel},
};
use futures_util::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinSet,
    time::{Instant, interval, sleep, sleep_until, timeout},
};
use tower::ServiceExt;

use crate::{
    access::{Caller, Seat},
    link::{self, SEND_TIMEOUT, Socket},
    server::Relay,
};

const PING: Duration = Duration::from_secs(5);
/// How long a tab may leave pings unanswered. Nothing else shows that it has been closed.
const SILENCE: Duration = Duration::from_secs(30);
/// How long a tunnel outlasts a refused link, so that the tab can ask why.
const LINGER: Duration = Duration::from_secs(2);
/// Bytes that may be queued before the link and the replies must wait.
const BACKLOG: usize = 128 * 1024;
/// Bytes of a body in one parcel, so that replies take turns.
const PIECE: usize = 60 * 1024;
/// Bytes that each read counts for, beside what the link and the routes count.
const READ_COST: usize = 256;

/// A message of the link, and its place among the bytes that may wait for the link's task.
type Waiting = (Bytes, OwnedSemaphorePermit);

struct Session<'a> {
    relay: &'a Relay,
    router: &'a Router,
    seat: Seat,
    outgoing: mpsc::Sender<Parcel>,
    /// Set once the tab has joined.
    link: Option<mpsc::Sender<Waiting>>,
    room: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    /// The tunnel ends when one of them fails, as the link's always does in the end.
    tasks: JoinSet<Result<()>>,
}

pub(super) async fn serve(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    seat: Seat,
    relay: &Relay,
    router: &Router,
) -> Result<()> {
    let (outgoing, mut parcels) = mpsc::channel(1);
    let mut session = Session {
        relay,
        router,
        seat,
        outgoing,
        link: None,
        room: Arc::new(Semaphore::new(limits::QUEUE_BYTES)),
        requests: Arc::new(Semaphore::new(REQUESTS)),
        tasks: JoinSet::new(),
    };
    let (mut tunnel, mut buffer) = (Tunnel::default(), vec![0; 4096]);
    let (mut pings, mut heard) = (interval(PING), Instant::now());
    loop {
        tokio::select! {
            length = stream.read(&mut buffer) => {
                let length @ 1.. = length? else { return Ok(()) };
                heard = Instant::now();
                session.seat.spend(READ_COST)?;
                for parcel in tunnel.handle_bytes(&buffer[..length])? {
                    session.handle(parcel)?;
                }
            }
            Some(parcel) = parcels.recv(), if tunnel.queued() < BACKLOG => tunnel.send(&parcel)?,
            Some(result) = session.tasks.join_next() => result??,
            _ = pings.tick() => tunnel.send(&Parcel::Ping)?,
            () = sleep_until(heard + SILENCE) => bail!("the tab fell silent"),
            () = relay.stopping.cancelled() => return Ok(()),
        }
        let write = async {
            while let Some(bytes) = tunnel.poll_bytes() {
                stream.write_all(&bytes).await?;
                stream.flush().await?;
            }
            anyhow::Ok(())
        };
        timeout(SEND_TIMEOUT, write).await??;
    }
}

impl Session<'_> {
    fn handle(&mut self, parcel: Parcel) -> Result<()> {
        let (seat, outgoing) = (self.seat.clone(), self.outgoing.clone());
        match (parcel, &self.link) {
            (Parcel::Ping, _) => {}
            (Parcel::Join(token), None) => {
                let (link, incoming) = mpsc::channel(4 * limits::FEEDS);
                self.link = Some(link);
                let (relay, socket) = (self.relay.clone(), Share { incoming, outgoing });
                self.tasks.spawn(async move { match join(relay, seat, token, socket).await? {} });
            }
            (Parcel::Link(bytes), Some(link)) => {
                let room = self.room.clone().try_acquire_many_owned(bytes.len().try_into()?);
                let sent = room.ok().map(|room| link.try_send((Vec::from(bytes).into(), room)));
                ensure!(matches!(sent, Some(Ok(()))), "the tab sent more than the link took");
            }
            (Parcel::Request { id, target, form }, _) => {
                let turn = self.requests.clone().try_acquire_owned();
                let turn = turn.context("the tab has too many requests unanswered")?;
                let request = Request::builder()
                    .method(if form.is_some() { Method::POST } else { Method::GET })
                    .uri(target)
                    .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .extension(seat)
                    .body(Body::from(form.unwrap_or_default()))?;
                self.tasks.spawn(answer(self.router.clone(), id, request, turn, outgoing));
            }
            _ => bail!("the tab sent a parcel that has no place here"),
        }
        Ok(())
    }
}

async fn join(
    relay: Relay,
    seat: Seat,
    token: Option<String>,
    mut socket: Share,
) -> Result<Infallible> {
    let grant = relay.tokens.grant(token.as_deref()).await;
    if grant.is_err() {
        sleep(LINGER).await;
    }
    link::serve(&relay, &Caller { seat, grant: grant? }, &mut socket).await;
    bail!("its link has ended")
}

async fn answer(
    router: Router,
    id: u32,
    request: Request,
    turn: OwnedSemaphorePermit,
    outgoing: mpsc::Sender<Parcel>,
) -> Result<()> {
    let (head, body) = router.oneshot(request).await?.into_parts();
    let media_type = head.headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let (body, mut turn) = (to_bytes(body, BODY_BYTES).await?, Some(turn));
    // An empty body takes one piece too.
    for offset in (0..body.len().max(1)).step_by(PIECE) {
        let end = body.len().min(offset + PIECE);
        let place = outgoing.reserve().await?;
        // The tab may ask again as soon as it has the last piece.
        turn.take_if(|_| end == body.len());
        place.send(Parcel::Reply {
            id,
            status: head.status.as_u16(),
            media_type: media_type.unwrap_or_default().into(),
            size: body.len().try_into()?,
            offset: offset.try_into()?,
            bytes: body[offset..end].to_vec().into(),
        });
    }
    Ok(())
}

/// The link's share of the tunnel.
struct Share {
    incoming: mpsc::Receiver<Waiting>,
    outgoing: mpsc::Sender<Parcel>,
}

impl Socket for Share {
    async fn send(&mut self, message: Vec<u8>) -> Result<()> {
        Ok(self.outgoing.send(Parcel::Link(message.into())).await?)
    }

    async fn receive(&mut self) -> Result<Option<Bytes>> {
        Ok(self.incoming.recv().await.map(|(bytes, _room)| bytes))
    }
}
