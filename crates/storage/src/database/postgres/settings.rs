//! What libpq's keywords mean: where to connect, as whom, and to which kind of server.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

use super::keywords::Keywords;
use super::password_file::PasswordFile;
use super::tls::Tls;

const MAX_HOSTS: usize = 32;
const DEFAULT_PORT: u16 = 5432;
const CONNECT_WAIT: Duration = Duration::from_secs(5);
/// Gateways silently forget a connection that is idle for a few minutes.
const KEEPALIVE_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Settings {
    pub(super) hosts: Vec<Host>,
    /// All that is the same for each host.
    pub(super) config: Config,
    /// Consulted if `config` has no password.
    pub(super) password_file: Option<PasswordFile>,
    pub(super) tls: Tls,
    pub(super) wanted: Wanted,
    /// For each lookup of a name, and each address.
    pub(super) connect_wait: Duration,
    pub(super) shuffles: bool,
    /// Whether the names of hosts and database may be pieces of a password.
    pub(super) hides_names: bool,
}

pub(super) struct Host {
    /// A host name, an IP address, or the folder of a Unix socket.
    pub(super) name: String,
    /// Where it is, if the name is not to be looked up.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

/// `target_session_attrs`.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

impl Settings {
    pub(super) fn new(keywords: &Keywords) -> Result<Self, String> {
        let wanted = [
            ("any", Wanted::Any),
            ("read-write", Wanted::ReadWrite),
            ("read-only", Wanted::ReadOnly),
            ("primary", Wanted::Primary),
            ("standby", Wanted::Standby),
            ("prefer-standby", Wanted::PreferStandby),
        ];
        let shuffles = [("disable", false), ("random", true)];
        let needs_file = keywords.password.is_none();
        Ok(Self {
            hosts: hosts(keywords)?,
            config: config(keywords)?,
            password_file: needs_file
                .then(|| PasswordFile::find(keywords.text("passfile")))
                .flatten(),
            tls: Tls::new(keywords)?,
            wanted: keywords.choice("target_session_attrs", &wanted)?.unwrap_or(Wanted::Any),
            connect_wait: duration(keywords, "connect_timeout", Duration::from_secs)?
                .unwrap_or(CONNECT_WAIT),
            shuffles: keywords.choice("load_balance_hosts", &shuffles)?.unwrap_or(false),
            hides_names: keywords.is_ambiguous,
        })
    }
}

impl Host {
    pub(super) fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }

    /// The name under which the password file lists it.
    pub(super) fn listed_name(&self) -> &str {
        if self.name == default_socket_folder() { "localhost" } else { &self.name }
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.name.contains(':') {
            _ if self.is_socket() => write!(f, "(socket):{}", self.port),
            true => write!(f, "[{}]:{}", self.name, self.port),
            false => write!(f, "{}:{}", self.name, self.port),
        }
    }
}

impl Wanted {
    /// Whether a server is the first choice, or only better than none; or else why it is refused.
    pub(super) fn is_best(self, read_only: bool, standby: bool) -> Result<bool, &'static str> {
        match self {
            Self::Any => Ok(!read_only),
            Self::PreferStandby => Ok(standby),
            Self::ReadWrite if read_only => Err("it is read-only"),
            Self::ReadOnly if !read_only => Err("it is not read-only"),
            Self::Primary if standby => Err("it is a standby"),
            Self::Standby if !standby => Err("it is not a standby"),
            _ => Ok(true),
        }
    }
}

fn hosts(keywords: &Keywords) -> Result<Vec<Host>, String> {
    let list = |keyword| keywords.text(keyword).map_or(Vec::new(), |it| it.split(',').collect());
    let (names, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
    let count = names.len().max(addresses.len()).max(1);
    if count > MAX_HOSTS {
        return Err(format!("it names more than {MAX_HOSTS} hosts"));
    }
    if ![names.len(), addresses.len()].iter().all(|length| [0, count].contains(length)) {
        return Err("give one hostaddr for each host".into());
    }
    if ![0, 1, count].contains(&ports.len()) {
        return Err("give one port, or one for each host".into());
    }
    let host = |at: usize| {
        let given = |item: Option<&&str>| item.filter(|it| !it.is_empty()).map(|it| it.to_string());
        let address = given(addresses.get(at)).map(|text| text.parse::<IpAddr>()).transpose();
        let address = address
            .map_err(|_| format!("{} must be an IP address", keywords.source("hostaddr")))?;
        let port = given(ports.get(at).or(ports.first())).map_or(Ok(DEFAULT_PORT), |it| it.parse());
        let port =
            port.map_err(|_| format!("{} must be a number up to 65535", keywords.source("port")))?;
        let name = given(names.get(at)).or(address.map(|address| address.to_string()));
        Ok(Host { name: name.unwrap_or_else(|| default_socket_folder().into()), address, port })
    };
    (0..count).map(host).collect()
}

/// libpq has it compiled in: the first in Linux distributions, and the second elsewhere.
fn default_socket_folder() -> &'static str {
    Some("/var/run/postgresql").filter(|folder| Path::new(folder).is_dir()).unwrap_or("/tmp")
}

fn config(keywords: &Keywords) -> Result<Config, String> {
    let mut config = Config::new();
    let user = keywords.text("user").map_or_else(whoami::username, |user| Ok(user.to_owned()));
    config.user(user.map_err(|_| "name a user, since this process's user has no name")?);
    let name = keywords.text("application_name").or(keywords.text("fallback_application_name"));
    config.application_name(name.unwrap_or("shorthop"));
    if let Some(password) = &keywords.password {
        config.password(password);
    }
    if let Some(dbname) = keywords.text("dbname") {
        config.dbname(dbname);
    }
    if let Some(options) = keywords.text("options") {
        config.options(options);
    }
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = keywords.choice("channel_binding", &bindings)? {
        config.channel_binding(binding);
    }
    config.keepalives(keywords.number::<u64>("keepalives")? != Some(0));
    let idle = duration(keywords, "keepalives_idle", Duration::from_secs)?;
    config.keepalives_idle(idle.unwrap_or(KEEPALIVE_AFTER));
    if let Some(interval) = duration(keywords, "keepalives_interval", Duration::from_secs)? {
        config.keepalives_interval(interval);
    }
    let count = keywords.number("keepalives_count")?.or(keywords.number("keepalives_retries")?);
    if let Some(count) = count.filter(|&count| count > 0) {
        config.keepalives_retries(count);
    }
    if let Some(timeout) = duration(keywords, "tcp_user_timeout", Duration::from_millis)? {
        config.tcp_user_timeout(timeout);
    }
    Ok(config)
}

/// Zero or less asks for the default.
fn duration(
    keywords: &Keywords,
    keyword: &'static str,
    unit: fn(u64) -> Duration,
) -> Result<Option<Duration>, String> {
    let count = keywords.number::<i64>(keyword)?.filter(|&count| count > 0);
    Ok(count.map(|count| unit(count.unsigned_abs())))
}
