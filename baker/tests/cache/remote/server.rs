//! As much of an HTTP server, on loopback, as an object store's client needs for small files.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;

pub struct Server {
    pub address: SocketAddr,
    heads: Arc<Mutex<Vec<String>>>,
}

/// A whole answer.
pub fn response(status: u16, body: &[u8]) -> Vec<u8> {
    let headers = "etag: \"1\"\r\nlast-modified: Mon, 01 Jan 2024 00:00:00 GMT\r\nconnection: close";
    [format!("HTTP/1.1 {status} -\r\n{headers}\r\ncontent-length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

impl Server {
    /// Sends what `answer` makes of each request's head and body, and then stays silent with the connection open.
    pub fn new(answer: impl Fn(&str, Vec<u8>) -> Vec<u8> + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { address: listener.local_addr().unwrap(), heads: Arc::default() };
        let heads = server.heads.clone();
        std::thread::spawn(move || {
            let serve = |mut stream: TcpStream| {
                let (head, body) = read_request(&stream);
                heads.lock().unwrap().push(head.clone());
                let _ = stream.write_all(&answer(&head, body));
                stream
            };
            let _open: Vec<TcpStream> = listener.incoming().flatten().map(serve).collect();
        });
        server
    }

    /// Gets and puts the files of a folder.
    pub fn of_folder(folder: PathBuf) -> Server {
        Server::new(move |head, body| answer_from(&folder, head, body))
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

pub fn answer_from(folder: &Path, head: &str, body: Vec<u8>) -> Vec<u8> {
    let words: Vec<&str> = head.split([' ', '?']).collect();
    let path = folder.join(&*percent_decode_str(&words[1][1..]).decode_utf8_lossy());
    if words[0] == "PUT" {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, body).unwrap();
        return response(200, b"");
    }
    fs::read(path).map_or_else(|_| response(404, b""), |bytes| response(200, &bytes))
}

pub fn read_request(stream: impl Read) -> (String, Vec<u8>) {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    (lines.join("\n"), body)
}
