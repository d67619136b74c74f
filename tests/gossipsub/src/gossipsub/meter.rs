//! Wraps a connection's streams, to count what is written and delay what is read.
//!
//! It sits above the handshake and the multiplexer, so neither is charged to gossipsub.

use std::{
    collections::VecDeque,
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use libp2p::{
    core::muxing::{StreamMuxer, StreamMuxerBox, StreamMuxerEvent, StreamMuxerExt, SubstreamBox},
    futures::{AsyncRead, AsyncWrite},
};
use tokio::time::{Instant, Sleep, sleep};

use crate::trial::Trial;

pub(super) struct Connection {
    pub(super) inner: StreamMuxerBox,
    pub(super) trial: Arc<Trial>,
    pub(super) delay: Duration,
}

pub(super) struct Stream {
    inner: SubstreamBox,
    trial: Arc<Trial>,
    delay: Duration,
    /// What has been read, with when it arrives. An empty piece is the end, and stays.
    in_flight: VecDeque<(Instant, Vec<u8>)>,
    timer: Pin<Box<Sleep>>,
}

impl Connection {
    fn wrap(&self, inner: SubstreamBox) -> Stream {
        let (trial, timer) = (self.trial.clone(), Box::pin(sleep(Duration::ZERO)));
        Stream { inner, trial, delay: self.delay, in_flight: VecDeque::new(), timer }
    }
}

impl StreamMuxer for Connection {
    type Substream = Stream;
    type Error = io::Error;

    fn poll_inbound(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<Stream>> {
        self.inner.poll_inbound_unpin(cx).map_ok(|stream| self.wrap(stream))
    }

    fn poll_outbound(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<Stream>> {
        self.inner.poll_outbound_unpin(cx).map_ok(|stream| self.wrap(stream))
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.inner.poll_close_unpin(cx)
    }

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<StreamMuxerEvent>> {
        self.inner.poll_unpin(cx)
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        while !buffer.is_empty()
            && this.in_flight.back().is_none_or(|(_, piece)| !piece.is_empty())
            && let Poll::Ready(read) = Pin::new(&mut this.inner).poll_read(cx, buffer)?
        {
            this.in_flight.push_back((Instant::now() + this.delay, buffer[..read].to_vec()));
        }
        let Some((due, piece)) = this.in_flight.front_mut() else {
            return Poll::Pending;
        };
        if Instant::now() < *due {
            this.timer.as_mut().reset(*due);
            ready!(this.timer.as_mut().poll(cx));
        }
        let read = piece.len().min(buffer.len());
        buffer[..read].copy_from_slice(&piece[..read]);
        piece.drain(..read);
        if read > 0 && piece.is_empty() {
            this.in_flight.pop_front();
        }
        Poll::Ready(Ok(read))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.inner).poll_write(cx, bytes))?;
        self.trial.tally().bytes += written;
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_close(cx)
    }
}
