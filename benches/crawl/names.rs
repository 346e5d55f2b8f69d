//! A name server that puts every name on loopback.

use hickory_resolver::proto::op::Message;
use hickory_resolver::proto::rr::{RData, Record, RecordType};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

pub fn start() -> SocketAddr {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut bytes = [0; 1500];
        while let Ok((length, client)) = socket.recv_from(&mut bytes) {
            let mut answer = Message::from_vec(&bytes[..length]).unwrap().into_response();
            let query = answer.queries[0].clone();
            if query.query_type() == RecordType::A {
                let loopback = RData::A(Ipv4Addr::LOCALHOST.into());
                answer.add_answer(Record::from_rdata(query.name().clone(), 300, loopback));
            }
            let _ = socket.send_to(&answer.to_vec().unwrap(), client);
        }
    });
    address
}
