//! Wherever Chromium arrives through a sloppy reply, so does the expander.

mod table;

use std::future::ready;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use shorthop_expander::Expander;
use shorthop_testkit::Program;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::chromium::{FOLDER, install_packages};

const START: &str = "/dir/start";

#[tokio::test(flavor = "multi_thread")]
async fn the_expander_arrives_wherever_chromium_does() {
    let replies = Arc::new(table::replies());
    let server = serve(Arc::clone(&replies)).await;
    // A site each, so that they share no cookies.
    let urls =
        Vec::from_iter((0..replies.len()).map(|n| format!("http://www.s{n}.example{START}")));
    let arrivals = tokio::task::block_in_place(|| visit_in_chromium(server, &urls));

    let expander = Expander::new()
        .with_hop_timeout(Duration::from_secs(60))
        .with_resolver(|_| ready(Ok(vec![[11, 22, 33, 44].into()])))
        .with_dialler(move |_| TcpStream::connect(server));
    let (mut differences, mut stopped) = (Vec::new(), Vec::new());
    for ((url, reply), theirs) in urls.iter().zip(&*replies).zip(arrivals) {
        let chain = expander.expand(url.parse().unwrap()).await.unwrap();
        let (ours, reply) = (chain.final_url().as_str(), reply.escape_ascii().to_string());
        match theirs {
            Some(theirs) if theirs == ours => {}
            Some(theirs) => {
                differences
                    .push(format!("{reply:.200}\n  theirs {theirs:.200}\n  ours {ours:.200}"));
            }
            None => stopped.push(format!("{reply:.200}")),
        }
    }
    println!("Of {} replies, Chromium stopped at:\n{}", replies.len(), stopped.join("\n"));
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    // Another version may refuse a few more, but without arrivals nothing was compared.
    assert!(stopped.len() < replies.len() / 5);
}

fn visit_in_chromium(server: SocketAddr, urls: &[String]) -> Vec<Option<String>> {
    install_packages();
    let output = Command::new(Program::new("node", "nodejs").path())
        .current_dir(FOLDER)
        .arg("arrivals.js")
        .args(urls)
        .env("CHROMIUM", Program::CHROMIUM.path())
        .env("PORT", server.port().to_string())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

async fn serve(replies: Arc<Vec<Vec<u8>>>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(answer(BufReader::new(stream), Arc::clone(&replies)));
        }
    });
    address
}

/// A site's first page gives a visitor without cookies its reply from the table. Any other request
/// is sent to the end, with a URL that tells what was asked for and with which cookies.
async fn answer(mut stream: BufReader<TcpStream>, replies: Arc<Vec<Vec<u8>>>) -> Option<()> {
    let mut request = Vec::new();
    while stream.read_until(b'\n', &mut request).await.ok()? > "\r\n".len() {}
    let request = String::from_utf8_lossy(&request);
    let field = |name| request.lines().find_map(|line| line.strip_prefix(name));
    let (host, target, cookies) = (field("Host: ")?, request.split(' ').nth(1)?, field("Cookie: "));
    let site = host.strip_prefix("www.").and_then(|host| host.strip_suffix(".example"));
    let reply = match site {
        Some(site) if target == START && cookies.is_none() => {
            table::for_site(replies.get(site[1..].parse::<usize>().ok()?)?, site)
        }
        _ if host == "end.example" => b"HTTP/1.1 200 OK\r\n\r\n<html>The end".to_vec(),
        _ => {
            let told = format!("{host}{target};{}", cookies.unwrap_or_default());
            let told = told.escape_default();
            format!("HTTP/1.1 302 Found\r\nLocation: http://end.example/?{told}\r\n\r\n").into()
        }
    };
    stream.write_all(&reply).await.ok()?;
    stream.shutdown().await.ok()
}
