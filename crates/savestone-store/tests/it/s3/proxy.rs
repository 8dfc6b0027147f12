//! A loopback HTTP proxy that spoils chosen requests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub(super) enum Fate {
    Pass,
    /// Neither forwards nor answers, and keeps the connection open.
    Stall,
    /// Forwards half of the body, then closes both connections.
    CutUpload,
    /// The server does the work, and the client's connection closes without an answer.
    LoseAnswer,
    /// Closes the client's connection halfway through the answer.
    CutDownload,
    /// Answers with this status and S3 error code, and the request's headers as the message.
    Refuse(u16, &'static str),
}

pub(super) struct Proxy {
    pub(super) port: u16,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// `fate` gets each request's first line and headers, and how many with that first line came
    /// before it. Without a server, it must choose a fate that needs none.
    pub(super) fn start(
        server: Option<u16>,
        fate: impl Fn(&str, usize) -> Fate + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let seen = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&seen);
        let decide = Arc::new(move |head: &str| {
            let mut log = log.lock().unwrap();
            let is_alike = |earlier: &&String| earlier.lines().next() == head.lines().next();
            let before = log.iter().filter(is_alike).count();
            log.push(head.to_owned());
            drop(log);
            fate(head, before)
        });
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let decide = Arc::clone(&decide);
                std::thread::spawn(move || serve(&client, server, &*decide));
            }
        });
        Self { port, seen }
    }

    /// The first line and headers of each request so far that had this method.
    pub(super) fn requests(&self, method: &str) -> Vec<String> {
        let mut seen = self.seen.lock().unwrap().clone();
        seen.retain(|head| head.starts_with(method));
        seen
    }
}

/// One request a connection, so that an answer ends where its stream does.
fn serve(
    mut client: &TcpStream,
    server: Option<u16>,
    decide: &dyn Fn(&str) -> Fate,
) -> io::Result<()> {
    let mut input = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if input.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let length: u64 = length.map_or(0, |length| length.parse().unwrap());

    let fate = decide(&head);
    let mut body = Vec::new();
    let share = if matches!(fate, Fate::CutUpload) {
        2
    } else {
        1
    };
    input.by_ref().take(length / share).read_to_end(&mut body)?;
    let forward = || {
        let mut server = TcpStream::connect(("127.0.0.1", server.unwrap()))?;
        write!(server, "{}\r\nconnection: close\r\n\r\n", head.trim_end())?;
        server.write_all(&body)?;
        if share == 2 {
            server.shutdown(Shutdown::Write)?;
        }
        let mut answer = Vec::new();
        server.read_to_end(&mut answer).map(|_| answer)
    };
    match fate {
        Fate::Pass => client.write_all(&forward()?),
        Fate::Stall => io::copy(&mut input, &mut io::sink()).map(drop),
        Fate::CutUpload | Fate::LoseAnswer => forward().map(drop),
        Fate::CutDownload => forward().and_then(|all| client.write_all(&all[..all.len() / 2])),
        Fate::Refuse(status, code) => {
            let xml = format!("<Error><Code>{code}</Code><Message>{head}</Message></Error>");
            let headers = format!("connection: close\r\ncontent-length: {}", xml.len());
            write!(client, "HTTP/1.1 {status} No\r\n{headers}\r\n\r\n{xml}")
        }
    }
}
