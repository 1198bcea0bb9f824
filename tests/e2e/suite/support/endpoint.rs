//! A stand-in for an OpenAI-compatible endpoint, on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use super::json;

pub struct Endpoint {
    pub url: String,
    calls: Receiver<TcpStream>,
}

/// A request that waits for its answer.
pub struct Call {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: String,
    stream: TcpStream,
}

impl Endpoint {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (accept, calls) = mpsc::channel();
        thread::spawn(move || listener.incoming().flatten().try_for_each(|stream| accept.send(stream)));
        Self { url, calls }
    }

    pub fn is_idle(&self) -> bool {
        self.calls.try_recv().is_err()
    }

    pub fn next_call(&self) -> Call {
        let stream = self
            .calls
            .recv_timeout(Duration::from_secs(60))
            .expect("the endpoint is called");
        let mut reader = BufReader::new(&stream);
        let lines = reader
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .unwrap()
            .parse()
            .unwrap();
        let mut body = String::new();
        reader.take(length).read_to_string(&mut body).unwrap();
        Call { head, body, stream }
    }
}

impl Call {
    pub fn answer(&mut self, status: u16, body: &str) {
        let headers = format!(
            "content-type: application/json\r\ncontent-length: {}\r\nconnection: close",
            body.len()
        );
        write!(self.stream, "HTTP/1.1 {status} Answer\r\n{headers}\r\n\r\n{body}").unwrap();
    }

    /// Answers with a chat completion.
    pub fn complete(&mut self, content: &str) {
        let choice = json!({"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"});
        self.answer(
            200,
            &json!({"object": "chat.completion", "choices": [choice]}).to_string(),
        );
    }
}
