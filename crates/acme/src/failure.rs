//! Why an order gave no certificate, in the operator's terms.

use instant_acme::{Error, Problem};

const PROBLEM_PREFIX: &str = "urn:ietf:params:acme:error:";

/// The authority's words can quote whatever server the name leads to.
const MAX_DETAIL_CHARS: usize = 400;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) blame: Blame,
    /// For a metric: the ACME problem's type, `unreachable` or `unfinished`.
    pub(crate) reason: String,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The attempt counts against the authority's limits for this name.
    Name,
    /// No order was made, and none would be for another name.
    Authority,
    /// No order was made, because we have reached a limit.
    RateLimit,
}

impl Failure {
    /// An error while there is no account yet, for which no name is to blame.
    pub(crate) fn of_account(error: &Error) -> Self {
        Self { blame: Blame::Authority, ..Self::of_new_order(error) }
    }

    /// An error in place of a new order.
    pub(crate) fn of_new_order(error: &Error) -> Self {
        let Error::Api(problem) = error else {
            let message =
                format!("The certificate authority cannot be reached: {}.", causes(error));
            return Self { blame: Blame::Authority, reason: "unreachable".to_owned(), message };
        };
        let failure = Self::of_problem(problem);
        let blame = match failure.reason.as_str() {
            "rateLimited" => Blame::RateLimit,
            "serverInternal" | "badNonce" | "accountDoesNotExist" => Blame::Authority,
            _ if problem.status.is_some_and(|status| status >= 500) => Blame::Authority,
            _ => Blame::Name,
        };
        Self { blame, ..failure }
    }

    /// An error once the order exists.
    pub(crate) fn of_order(error: &Error) -> Self {
        match error {
            Error::Api(problem) => Self::of_problem(problem),
            _ => {
                let message = format!("The order did not finish: {}.", causes(error));
                Self { blame: Blame::Name, reason: "unfinished".to_owned(), message }
            }
        }
    }

    fn of_problem(problem: &Problem) -> Self {
        let word = problem.r#type.as_deref().and_then(|kind| kind.strip_prefix(PROBLEM_PREFIX));
        let is_word =
            |word: &&str| word.len() < 40 && word.bytes().all(|b| b.is_ascii_alphabetic());
        let word = word.filter(is_word).unwrap_or("other");
        let meaning = match word {
            "dns" => "The name is not in DNS yet.",
            "connection" => "The authority cannot connect: check the name's DNS, and the firewall.",
            "unauthorized" | "incorrectResponse" | "tls" => {
                "The name may lead to another server: check its DNS."
            }
            "caa" => "The name's CAA record forbids this authority.",
            "rateLimited" => "A limit of the authority's was reached.",
            _ => "The authority refused.",
        };
        let detail = printable(problem.detail.as_deref().unwrap_or("nothing more"));
        let message = format!("{meaning} It says: {}.", detail.trim_end_matches(['.', ' ']));
        Self { blame: Blame::Name, reason: word.to_owned(), message }
    }
}

fn causes(error: &Error) -> String {
    if matches!(error, Error::Timeout(_)) {
        return "no answer in time".to_owned();
    }
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source());
    printable(&Vec::from_iter(chain.map(ToString::to_string)).join(": "))
}

fn printable(text: &str) -> String {
    text.chars().take(MAX_DETAIL_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn problem(kind: &str, status: u16, detail: &str) -> Error {
        let fields = json!({ "type": format!("{PROBLEM_PREFIX}{kind}"), "status": status, "detail": detail });
        Error::Api(serde_json::from_value(fields).unwrap())
    }

    #[test]
    fn only_what_the_authority_counts_is_held_against_a_name() {
        let blame = |kind, status| Failure::of_new_order(&problem(kind, status, "")).blame;
        assert_eq!(blame("rejectedIdentifier", 400), Blame::Name);
        assert_eq!(blame("rateLimited", 429), Blame::RateLimit);
        assert_eq!(blame("malformed", 503), Blame::Authority);
        assert_eq!(Failure::of_new_order(&Error::Timeout(None)).blame, Blame::Authority);
        assert_eq!(
            Failure::of_account(&problem("invalidContact", 400, "")).blame,
            Blame::Authority
        );
        assert_eq!(Failure::of_order(&Error::Timeout(None)).blame, Blame::Name);
    }

    #[test]
    fn the_authority_s_words_are_bounded_and_stay_text() {
        let failure = Failure::of_order(&problem("a\"} 1\n", 400, &"\0\u{1b}[2J".repeat(1000)));
        assert_eq!(failure.reason, "other");
        assert!(failure.message.len() < 500 && !failure.message.contains(char::is_control));
    }
}
