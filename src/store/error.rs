//! How the store fails, and whether a row or the database is at fault.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the database: {0}")]
    Open(String),
    #[error("the database failed: {0}")]
    Query(#[from] diesel::result::Error),
    #[error("this worker's lease ran out, and its sites were given up")]
    LeaseLost,
    /// Not a failure of the database: it cannot do what was asked, and the text says why.
    #[error("{0}")]
    Declined(String),
    #[error("the store panicked, which is a bug")]
    Panicked,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// Whether the database is well, and refuses only what it was given.
    pub fn is_about_a_row(&self) -> bool {
        use diesel::result::{DatabaseErrorKind::*, Error::*};
        match self {
            Self::Query(DatabaseError(
                UniqueViolation | NotNullViolation | CheckViolation | ForeignKeyViolation,
                _,
            )) => true,
            // diesel gives no code for PostgreSQL's faults of data, or for SQLite's limit on a value.
            Self::Query(DatabaseError(_, details)) => [
                "invalid byte sequence",
                "out of range",
                "index row",
                "too big",
            ]
            .iter()
            .any(|words| details.message().contains(words)),
            Self::Query(SerializationError(_) | DeserializationError(_) | QueryBuilderError(_))
            | Self::Panicked => true,
            _ => false,
        }
    }
}
