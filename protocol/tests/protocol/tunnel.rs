use feedex_protocol::{
    FrameError,
    tunnel::{Parcel, Tunnel},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn stream(parcels: &[Parcel]) -> Vec<u8> {
    let mut tunnel = Tunnel::default();
    parcels.iter().for_each(|parcel| tunnel.send(parcel).unwrap());
    std::iter::from_fn(|| tunnel.poll_bytes()).flatten().collect()
}

#[test]
fn parcels_arrive_whole_wherever_the_stream_is_cut() {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut from, mut to) = (Tunnel::default(), Tunnel::default());
    for _ in 0..40 {
        let size = 1 << rng.random_range(0..20);
        let parcel = Parcel::Link(Vec::from_iter((0..size).map(|at| (at % 251) as u8)).into());
        from.send(&parcel).unwrap();
        let mut received = Vec::new();
        while let Some(bytes) = from.poll_bytes() {
            for piece in bytes.chunks(1 << rng.random_range(0..15)) {
                received.extend(to.handle_bytes(piece).unwrap());
            }
            while let Some(acknowledgement) = to.poll_bytes() {
                assert_eq!(from.handle_bytes(&acknowledgement), Ok(Vec::new()));
            }
        }
        assert!(received == [parcel], "{size} bytes");
    }
}

#[test]
fn version_1_keeps_its_bytes() {
    let parcels = [
        Parcel::Ping,
        Parcel::Join(Some("t".into())),
        Parcel::Link(vec![7].into()),
        Parcel::Request { id: 1, target: "a".into(), form: Some("b".into()) },
        Parcel::Reply {
            id: 1,
            status: 200,
            media_type: "c".into(),
            size: 3,
            offset: 2,
            bytes: vec![7].into(),
        },
    ];
    let hex = String::from_iter(stream(&parcels).iter().map(|byte| format!("{byte:02x}")));
    let frames = [
        "000402018100",
        "0006020182016174",
        "0006020182024107",
        "0009020184030161616162",
        "000d020187040118c8616303024107",
    ];
    assert_eq!(hex, frames.concat());
    assert_eq!(Tunnel::default().handle_bytes(&stream(&parcels)), Ok(parcels.into()));
}

#[test]
fn unknown_parcel_is_passed_over_and_a_broken_one_refused() {
    let ping = stream(&[Parcel::Ping]);
    let with_last = |byte| [&ping[..ping.len() - 1], &[byte], &ping].concat();
    assert_eq!(Tunnel::default().handle_bytes(&with_last(23)), Ok(vec![Parcel::Ping]));
    assert_eq!(Tunnel::default().handle_bytes(&with_last(0xff)), Err(FrameError::Malformed));
}
