//! An HTTP/1.1 response, read whole.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, ErrorKind};

use serde_json::Value;

/// What a server answered.
pub struct Reply {
    /// The status code.
    pub status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Reply {
    /// The first header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    pub(crate) fn read(stream: &mut impl BufRead, head_only: bool) -> io::Result<Self> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(line(stream)?);
        }
        let mut fields = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Response::new(&mut fields);
        parsed.parse(&head).map_err(io::Error::other)?;
        let headers = (parsed.headers.iter())
            .map(|field| (field.name.into(), String::from_utf8_lossy(field.value).into()))
            .collect();
        let status = parsed.code.ok_or(ErrorKind::InvalidData)?;
        let mut reply = Self { status, headers, body: Vec::new() };
        if !head_only && !matches!(status, 204 | 304) {
            reply.read_body(stream)?;
        }
        Ok(reply)
    }

    fn read_body(&mut self, stream: &mut impl BufRead) -> io::Result<()> {
        if self.header("transfer-encoding") == Some("chunked") {
            loop {
                let Ok(httparse::Status::Complete((_, length))) =
                    httparse::parse_chunk_size(&line(stream)?)
                else {
                    return Err(io::Error::other("malformed chunk size"));
                };
                self.read_exactly(stream, length)?;
                line(stream)?;
                if length == 0 {
                    return Ok(());
                }
            }
        }
        match self.header("content-length") {
            Some(length) => self.read_exactly(stream, length.parse().map_err(io::Error::other)?),
            None => stream.read_to_end(&mut self.body).map(drop),
        }
    }

    fn read_exactly(&mut self, stream: &mut impl BufRead, length: u64) -> io::Result<()> {
        let copied = io::copy(&mut io::Read::take(stream, length), &mut self.body)?;
        if copied == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {:?}", self.status, self.headers, self.text())
    }
}

fn line(stream: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    stream.read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
}
