//! A name server on loopback.

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{RData, Record};
use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};

pub struct Dns {
    pub address: SocketAddr,
    records: Arc<Mutex<Vec<Record>>>,
}

impl Dns {
    pub fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let dns = Self {
            address: socket.local_addr().unwrap(),
            records: Arc::default(),
        };
        let records = dns.records.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 1500];
            while let Ok((length, client)) = socket.recv_from(&mut bytes) {
                let Ok(question) = Message::from_vec(&bytes[..length]) else {
                    continue;
                };
                let _ = socket.send_to(
                    &answer(question, &records.lock().unwrap()).to_vec().unwrap(),
                    client,
                );
            }
        });
        dns
    }

    /// Records have no time to live, so a change is seen at once.
    pub fn add(&self, name: &str, data: RData) {
        let name = format!("{}.", name.trim_end_matches('.')).parse().unwrap();
        self.records
            .lock()
            .unwrap()
            .push(Record::from_rdata(name, 0, data));
    }

    pub fn clear(&self) {
        self.records.lock().unwrap().clear();
    }
}

fn answer(question: Message, records: &[Record]) -> Message {
    let query = question.queries[0].clone();
    let named: Vec<_> = records
        .iter()
        .filter(|record| &record.name == query.name())
        .collect();
    let mut answer = question.into_response();
    answer.metadata.recursion_available = true;
    if named.is_empty() {
        answer.metadata.response_code = ResponseCode::NXDomain;
    }
    answer.add_answers(
        named
            .into_iter()
            .filter(|record| record.record_type() == query.query_type())
            .cloned(),
    );
    answer
}
