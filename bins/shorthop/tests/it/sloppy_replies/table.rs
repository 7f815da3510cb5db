//! The replies. `/decoy` is where a reader would go that heeds what a browser ignores.

/// Stands for the name of the reply's own site, such as `s7`.
const SITE: u8 = b'\xff';

/// Each is followed by a `Location` and an empty line.
const STARTS: &[&[u8]] = &[
    b"HTTP/1.1 301 Moved",
    b"HTTP/1.1 308",
    b"HTTP/1.1  302  Found",
    b"HTTP/1.1 302Found",
    b"HTTP/1.1 302\tFound",
    b"HTTP/1.1 302.5 Found",
    b"HTTP/1.1 0000302 Found",
    b"HTTP/1.1 302 Trouv\xe9\x01\x7f",
    b"HTTP/1.1\tx 302 Found",
    b"http/1.1 302 found",
    b"HTTP 302",
    b"HTTP/ 302",
    b"HTTP/0.9 302 Found",
    b"HTTP/2 302",
    b"HTTP/9.99 302 Found",
    b"HTTPS/1.1 302 Found",
    b"\r\n\r\nHTTP/1.1 302 Found",
    b"\xef\xbb\xbfHTTP/1.1 302 Found",
    b"junkHTTP/1.1 302 Found",
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 Found",
    b"HTTP/1.1 100 Continue\n\n\r\nHTTP/1.1 302 Found",
    b"HTTP/1.1 101 Switching\r\nUpgrade: h2c\r\n\r\nHTTP/1.1 302 Found",
    b"HTTP/1.1 103 Hints\r\nLocation: /decoy\r\nSet-Cookie: a=1\r\n\r\nHTTP/1.1 302 Found",
    b"HTTP/1.1 199 Odd\r\nContent-Length: 5\r\n\r\nHTTP/1.1 302 Found",
];

/// Each stands between a 302's status line and its `Location`.
const FIELDS: &[&[u8]] = &[
    b"Content-Length: -1",
    b"Content-Length: many",
    b"Content-Length: +5",
    b"Content-Length:",
    b"Content-Length: 99999999999999999999999",
    b"Content-Length: 5, 5",
    b"Content-Length: 1\r\nContent-Length: 2\r\nTransfer-Encoding: chunked",
    b"Transfer-Encoding: gzip",
    b"Transfer-Encoding: chunked, chunked",
    b"Content-Encoding: unheard-of",
    b"Content-Disposition: attachment",
    b"Connection: upgrade\r\nUpgrade: websocket",
    b"no colon here",
    b": no name",
    b"Two Words: x",
    b"N\xe4me: \x01\x7f\x80",
    b"X: a\0b",
    b" ",
    b"\r",
    b" Location: /decoy",
    b"X: folded\r\n\tLocation: /decoy",
    b"no colon\r\n Location: /decoy",
    b"\x0cLocation: /decoy",
    b"Location\x0c: /decoy",
    b"Content-Location: /decoy",
    b"Refresh: 0; url=/decoy",
    b"Location: /next",
    b"Location:",
];

const WHOLE: &[&[u8]] = &[
    b"HTTP/1.1 302 Found\nlocation:/next\n\n",
    b"HTTP/1.1 302 Found\rLocation: /next\r\r",
    b"HTTP/1.1 302 Found\r\nX: a\rLocation: /next\r\n\r\n",
    b"HTTP/1.1 302 Found\r\nLOCATION \t: /next\n\r\n",
    b"HTTP/1.1 302 Found\r\nLocation:\r\n /next\r\n\r\n",
    b"HTTP/1.1 302 Found\r\nLocation: /ne \r\n\t xt\r\n\r\n",
    b"HTTP/1.1 302 Found\r\nLocation: /next\r\n",
    b"HTTP/1.1 302 Found\r\nLocation: /next",
    b"HTTP/1.1 302 Found\r\nLocation: /next\n\nLocation: /decoy\r\n\r\n",
    b"HTTP/1.0 302 Found\r\nTransfer-Encoding: chunked\r\nLocation: /next\r\n\r\nno chunk",
    b"HTTP/1.1 302 Found\r\nSet-Cookie: seen=1\r\nLocation: /dir/start\r\n\r\n",
    b"HTTP/1.1 302 Found\r\nSet-Cookie: seen=1\r\nLocation: #again\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nSet-Cookie: seen=1\r\nRefresh: 0\r\n\r\n<html>",
    b"HTTP/1.1 200 OK\r\nSet-Cookie: seen=1\r\nRefresh: 0; url=\r\n\r\n<html>",
];

const LOCATIONS: &[&[u8]] = &[
    b"next",
    b"?a=b c",
    b"/a,b",
    b"\"/next\"",
    b"/a/%2e%2e/next",
    b"/ne\txt",
    b"\x01/next\x1f",
    b"/cr\xc3\xa8me/cr\xe8me?\xe8",
    b"//other.example/next",
    b"///other.example/next",
    b"\\\\other.example\\next",
    b"/\\other.example",
    b"http:next",
    b"HTTP:////Other.Example:80/next",
    b"http://other.example:/next",
    b"http://other.example:0080/next",
    b"http://decoy.example@other.example/",
    b"http://other.example\\@decoy.example/",
    b"http://%6fther.example/",
    b"http://other\xe3\x80\x82example/",
    b"http://ot\xc2\xadher.example/",
    b"http://m\xc3\xbcnchen.example/",
    b"http://-a-.other.example/",
    b"http://a_b.other.example/",
    b"http://xn--a.other.example/",
    b"//me@%58N--0.xn--mnchen-3ya.example:80/xn--a",
    b"http://xn--.other.example/",
    b"http://ab--cd.other.example/",
    b"http://stra\xc3\x9fe.example/",
    b"http://\xe2\x98\x83.example/",
    b"http://\xef\xbd\x8f\xef\xbd\x94her.example/",
    b"/\t/\\/other.example/next",
    b"ht\ttp://oth\ter.example/",
    b"http:/next",
    b"http:\\/other.example",
    b"http://@other.example",
    b"http://a:b:c@d@other.example?next",
    b"/a/..\\.%2E/%/%zz/%00",
    b"/a^c`d{e}[f]'?|^`{}[]'\x7f",
    b"/next#fragment",
];

/// Each is followed by a `Refresh` and a page.
const PAGE_STARTS: &[&[u8]] = &[
    b"HTTP/1.1 404 Not Found",
    b"HTTP/1.1 500 Oops",
    b"HTTP/1.1 302 Found",
    b"HTTP/1.1 302 Found\r\nLocation:",
    b"HTTP/1.1 300 Choices\r\nLocation: /decoy",
    b"HTTP/1.1 200 OK\r\nLocation: /decoy\r\nLocation: /decoy",
    b"HTTP/1.1\t302\r\nLocation: /decoy",
    b"HTTP/1.1 +302 Found\r\nLocation: /decoy",
    b"HTTP/1.1 3020 Found\r\nLocation: /decoy",
    b"HTTP/1.1 65838 Found\r\nLocation: /decoy",
    b"HTTP/1.1 20 Short",
    b"HTTP/1.1 OK",
    b"HTTP",
];

const REFRESHES: &[&[u8]] = &[
    b"0; url=/next",
    b"1;URL=next",
    b"0,url=/next",
    b"0 url=/next",
    b"0 ; Url = /next",
    b"0;/next",
    b"0 /next",
    b"0.5; url=/next",
    b".5; url=/next",
    b"0.1.2; url=/next",
    b"+0; url=/next",
    b"; url=/next",
    b"0\x0c;\x0curl\x0c=\x0c/next",
    b"0\x0b;\x0burl\x0b=\x0b/next",
    b"0\x0b;\x0burl\t=\t'/next\x0b'",
    b"0; url='\xa0/next\x85'",
    b"0; url=///other.example/next",
    b"0; url==/next",
    b"0\turl\t=\t'/next\x0b'",
    b"0; url=\x0c'/next'",
    b"\x0c0; url=/next",
    b".; url=/next",
    b"0;\xa0url=/next",
    b"0;; url=/next",
    b"0; url='/next'",
    b"0; url=\"/next",
    b"0; url=' /next ' and more",
    b"0; url='/ne'xt'",
    b"0; '/next'",
    b"0; url=/next; url=/decoy",
    b"0; url /next",
    b"0; urls=/next",
    b"0; uri=/next",
    b"0; url=//other.example",
    b"0; url=/cr\xc3\xa8me",
    b"0; url=/cr\xe8me",
    b"0; url=/\x80",
    b"0; url=http://m\xfcnchen.example/",
    b"0; url=http://m\xc3\xbcnchen.example/",
    b"0;\r\n url=/next",
    b"0\r\nRefresh: url=/next",
    b"0; url=/next\r\nRefresh: 0; url=/decoy",
];

/// `Set-Cookie` values with a line feed between them, and the `Location` that goes with them.
const COOKIES: &[(&[u8], &[u8])] = &[
    (b"a=1\nb=2; Path=/\nc=3; Path=/dir/next\nd=4; Path=/di\ne=5; Path=dir", b"next"),
    (b"a=1\nb=2; path=/\nc=3; Path=/dir; Path=/", b"/next"),
    (b"a=1\na=2", b"next"),
    (b"a=1\nb=2\na=1", b"next"),
    (b"a=1\nb=2\na=3", b"next"),
    (b"nameless", b"next"),
    (b"a=1; Max-Age=-99999999999999999999999999999999999999999\nb=2; Max-Age=+0", b"next"),
    (b"a=1; Max-Age=0.0\nb=2; Max-Age=0s\nc=3; Max-Age=0; Max-Age=9", b"next"),
    (b"a=1; Path=\"/dir\"\nb=2; Path=/dir/\nc=3; Path=/%64ir\nd=4; Path=", b"next"),
    (b"=nameless\nempty=\n=\n;", b"next"),
    (b" a b = \"c, d\" = e ;; HttpOnly", b"next"),
    (b"a=caf\xc3\xa9\nb=\x01\nc=x\ty", b"next"),
    (b"a=1; Secure\nb=2; SameSite=None\nc=3; SameSite=Strict\nd=4; Partitioned", b"next"),
    (b"__Secure-a=1\n__Host-b=2; Path=/\n__c=3", b"next"),
    (b"a=1\nb=2\nc=3\na=; Max-Age=0\nb=; max-age=-1\nc=4; Max-Age=soon", b"next"),
    (b"a=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT\nb=2; Expires=1 Jan 2999 0:0:0", b"next"),
    (b"a=1; Expires=Friday, 31-Dec-99 23:59:59\nb=2; Expires=Mar 3 10:00:00 2001", b"next"),
    (b"a=1; Expires=0\nb=2; Expires=1 Jan 2001\nc=3; Expires=31 Feb 2001 0:0:0", b"next"),
    (b"a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", b"next"),
    (b"a=1\nb=2; Domain=\xff.example\nc=3; Domain=.\xff.EXAMPLE", b"//m.\xff.example/dir/"),
    (b"a=1\nb=2; Domain=www.\xff.example\nc=3; Domain=", b"//m.www.\xff.example/dir/"),
    (b"a=1\na=2; Domain=www.\xff.example", b"next"),
    (b"a=1; Domain=example\nb=2; Domain=other.example\nc=3", b"//other.example/dir/"),
];

pub(super) fn replies() -> Vec<Vec<u8>> {
    let redirect = |fields: &[u8], to: &[u8]| {
        [b"HTTP/1.1 302 Found\r\n", fields, b"\r\nLocation: ", to, b"\r\n\r\n"].concat()
    };
    let page = |start: &[u8], refresh: &[u8]| {
        [start, b"\r\nContent-Type: text/html\r\nRefresh: ", refresh, b"\r\n\r\n<html>"].concat()
    };
    let set = |cookies: &[u8]| {
        let fields = cookies.split(|&byte| byte == b'\n').map(|it| [b"Set-Cookie: ", it].concat());
        fields.collect::<Vec<_>>().join(&b"\r\n"[..])
    };
    let long = |bytes| "x".repeat(bytes);
    let large = [
        redirect(format!("Padding: {}", long(250_000)).as_bytes(), b"/next"),
        redirect(("A: b\r\n".repeat(5000) + "A: b").as_bytes(), b"/next"),
        redirect(b"A: b", format!("http://end.example/{}", long(200_000)).as_bytes()),
        redirect(&set(format!("a={}\nb={}", long(4096), long(4095)).as_bytes()), b"next"),
        redirect(&set(format!("a=1; Path=/{}", long(1024)).as_bytes()), b"next"),
        [b"HTTP/1.1 102 Wait\r\n\r\n".repeat(500), redirect(b"A: b", b"/next")].concat(),
    ];
    (STARTS.iter().map(|start| [start, &b"\r\nLocation: /next\r\n\r\n"[..]].concat()))
        .chain(FIELDS.iter().map(|fields| redirect(fields, b"/next")))
        .chain(WHOLE.iter().map(|reply| reply.to_vec()))
        .chain(LOCATIONS.iter().map(|to| redirect(b"A: b", to)))
        .chain(PAGE_STARTS.iter().map(|start| page(start, b"0; url=/next")))
        .chain(REFRESHES.iter().map(|refresh| page(b"HTTP/1.1 200 OK", refresh)))
        .chain(COOKIES.iter().map(|(cookies, to)| redirect(&set(cookies), to)))
        .chain(large)
        .collect()
}

pub(super) fn for_site(reply: &[u8], site: &str) -> Vec<u8> {
    reply.split(|&byte| byte == SITE).collect::<Vec<_>>().join(site.as_bytes())
}
