//! Tells each tab the address from which its packets arrive, so that tabs behind NATs can link
//! without a third party's server.

use std::{convert::Infallible, net::SocketAddr};

use bytecodec::{DecodeExt, EncodeExt};
use stun_codec::{
    Message, MessageClass, MessageDecoder, MessageEncoder,
    rfc5389::{Attribute, attributes::XorMappedAddress, methods::BINDING},
};
use tokio::net::UdpSocket;

pub(crate) async fn serve(socket: UdpSocket) -> Infallible {
    let mut packet = [0; 1500];
    loop {
        // An error is about one packet or one sender, and the next may be fine.
        if let Ok((length, from)) = socket.recv_from(&mut packet).await
            && let Some(response) = respond(&packet[..length], from)
        {
            let _ = socket.send_to(&response, from).await;
        }
    }
}

fn respond(packet: &[u8], from: SocketAddr) -> Option<Vec<u8>> {
    let request = MessageDecoder::<Attribute>::new().decode_from_bytes(packet).ok()?.ok()?;
    if request.class() != MessageClass::Request || request.method() != BINDING {
        return None;
    }
    let mut response =
        Message::<Attribute>::new(MessageClass::SuccessResponse, BINDING, request.transaction_id());
    // A socket on [::] sees IPv4 senders as mapped IPv6 addresses.
    response.add_attribute(XorMappedAddress::new(SocketAddr::new(
        from.ip().to_canonical(),
        from.port(),
    )));
    MessageEncoder::new().encode_into_bytes(response).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn binding_request_after_rubbish_learns_its_own_address() {
        let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let client = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        client.connect(server.local_addr().unwrap()).await.unwrap();
        tokio::spawn(serve(server));

        client.send(b"not STUN").await.unwrap();
        client.send(b"\x00\x01\x00\x00\x21\x12\xa4\x42transaction!").await.unwrap();
        let mut response = [0; 100];
        let length = client.recv(&mut response).await.unwrap();

        let port = (client.local_addr().unwrap().port() ^ 0x2112).to_be_bytes();
        let header = b"\x01\x01\x00\x0c\x21\x12\xa4\x42transaction!\x00\x20\x00\x08\x00\x01";
        assert_eq!(response[..length], [&header[..], &port, b"\x5e\x12\xa4\x43"].concat());
    }
}
