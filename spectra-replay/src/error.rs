//! Why a replay could not be made, and the way out.

use value_spectra_runner as runner;

/// The result of a step of a replay.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. [`Error::hint`] says what to do.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each is")]
pub enum Error {
    #[error("`--database` is not a URL such as postgres://user@localhost/name{0}")]
    Address(String),
    #[error("cannot connect to the database")]
    Connect(#[source] postgres::Error),
    #[error("cannot use the certificates for TLS")]
    Tls(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("{cause}")]
    Unfit { cause: String, hint: String },
    #[error("cannot remove the database {0}")]
    Remove(String, #[source] postgres::Error),
    #[error("a statement failed")]
    Sql(#[from] postgres::Error),
    #[error(transparent)]
    Runner(#[from] runner::Error),
}

impl Error {
    /// The way out, where the message does not make it plain.
    pub fn hint(&self) -> Option<String> {
        match self {
            Error::Connect(_) => Some(
                "check that `psql URL` connects; the password may be in PGPASSWORD or ~/.pgpass"
                    .to_owned(),
            ),
            Error::Unfit { hint, .. } => Some(hint.clone()),
            Error::Remove(..) => Some("the next replay on this server removes it".to_owned()),
            Error::Runner(error) => error.hint(),
            Error::Address(_) | Error::Sql(_) | Error::Tls(_) => None,
        }
    }
}
