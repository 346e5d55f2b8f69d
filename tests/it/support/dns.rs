//! A name server on loopback.

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{Name, RData, Record};
use std::collections::HashMap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};

/// How the questions about a name go wrong.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    Code(ResponseCode),
    Silence,
}

#[derive(Default)]
struct Entry {
    records: Vec<Record>,
    failure: Option<Failure>,
}

pub struct Dns {
    pub address: SocketAddr,
    names: Arc<Mutex<HashMap<Name, Entry>>>,
}

impl Dns {
    pub fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let dns = Self {
            address: socket.local_addr().unwrap(),
            names: Arc::default(),
        };
        let names = dns.names.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 1500];
            while let Ok((length, client)) = socket.recv_from(&mut bytes) {
                if let Ok(question) = Message::from_vec(&bytes[..length])
                    && let Some(answer) = answer(question, &names.lock().unwrap())
                {
                    let _ = socket.send_to(&answer.to_vec().unwrap(), client);
                }
            }
        });
        dns
    }

    /// Records have no time to live, so a change is seen at once.
    pub fn add(&self, name: &str, data: RData) {
        let (name, mut names) = (in_full(name), self.names.lock().unwrap());
        let record = Record::from_rdata(name.clone(), 0, data);
        names.entry(name).or_default().records.push(record);
    }

    /// `None` ends the failure.
    pub fn fail(&self, name: &str, failure: Option<Failure>) {
        let mut names = self.names.lock().unwrap();
        names.entry(in_full(name)).or_default().failure = failure;
    }

    pub fn clear(&self) {
        self.names.lock().unwrap().clear();
    }
}

fn in_full(name: &str) -> Name {
    format!("{}.", name.trim_end_matches('.')).parse().unwrap()
}

fn answer(question: Message, names: &HashMap<Name, Entry>) -> Option<Message> {
    let query = question.queries[0].clone();
    let mut answer = question.into_response();
    answer.metadata.recursion_available = true;
    let Some(Entry { records, failure }) = names.get(query.name()) else {
        answer.metadata.response_code = ResponseCode::NXDomain;
        return Some(answer);
    };
    match failure {
        Some(Failure::Silence) => return None,
        Some(Failure::Code(code)) => answer.metadata.response_code = *code,
        None => {
            let is_asked_for = |record: &&Record| record.record_type() == query.query_type();
            answer.add_answers(records.iter().filter(is_asked_for).cloned());
        }
    }
    Some(answer)
}
