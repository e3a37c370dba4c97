use super::*;
use std::io::{Read, Write};
use std::net::TcpStream;

fn ask(pad: &Pad, request: &str, body: &[u8]) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(pad.server.address).unwrap(), String::new());
    // A refused request may be cut off before it is all sent.
    let _ = stream.write_all(&[request.as_bytes(), b"\r\n\r\n", body].concat());
    let _ = stream.read_to_string(&mut reply);
    reply
}

#[test]
fn the_pad_answers_only_its_own_page_and_only_while_it_lives() {
    let network = Network::new(&[784, 10]).unwrap();
    let pad = network.drawing_pad().unwrap();
    let (address, token) = (pad.server.address, &pad.server.token);
    let stroke: Vec<u8> = (0..SIDE * SIDE)
        .map(|k| 255 * u8::from((130..146).contains(&(k % SIDE)) && (40..240).contains(&(k / SIDE))))
        .collect();
    let post = |token: &str, length: usize| format!("POST /{token} HTTP/1.1\r\nContent-Length: {length}");
    assert!(address.ip().is_loopback() && token.len() == 32 && *token != network.drawing_pad().unwrap().server.token);

    for refused in [post("guess", stroke.len()), post(token, 1 << 40), "x".repeat(20_000)] {
        assert!(!ask(&pad, &refused, &stroke).contains("200 OK"));
    }
    assert!(pad.digit().unwrap_err().to_string().contains("no digit found"));

    let _silent = TcpStream::connect(address).unwrap();
    let reply = ask(&pad, &post(token, stroke.len()), &stroke);
    assert!(reply.contains(&format!("\"label\":{}", network.predict(&pad.digit().unwrap()).unwrap().label)), "{reply}");
    assert!(ask(&pad, &format!("GET /{token} HTTP/1.1"), &[]).contains(&BASE64_STANDARD.encode(&stroke)));
    let reply = ask(&pad, &post(token, stroke.len()), &vec![0; stroke.len()]);
    assert!(reply.contains("\"answer\":null") && pad.digit().is_err());

    drop(pad);
    assert!(TcpStream::connect(address).is_err());
}
