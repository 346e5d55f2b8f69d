//! Writing rows so that a site's text stays text, in a terminal and in a spreadsheet.

use crate::report::terminal;
use crate::store::Result;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};
use std::io::{self, Write};

pub(super) enum Sink<W: Write> {
    Json(W),
    Csv(Box<csv::Writer<W>>, Vec<&'static str>),
}

impl<W: Write> Sink<W> {
    pub fn csv(columns: Vec<&'static str>, out: W) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(&columns).map_err(io_error)?;
        Ok(Self::Csv(writer.into(), columns))
    }

    pub fn row(&mut self, row: &impl Serialize) -> Result<()> {
        match self {
            Self::Json(out) => write_json_line(out, row)?,
            Self::Csv(writer, columns) => {
                let row = serde_json::to_value(row).map_err(io::Error::from)?;
                let cells = columns.iter().map(|column| cell(&row[column]));
                writer.write_record(cells).map_err(io_error)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if let Self::Csv(mut writer, _) = self {
            writer.flush()?;
        }
        Ok(())
    }
}

/// csv's own conversion would hide that a pipe was closed.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A list or an object becomes its JSON. Text that a spreadsheet would take for a formula gets a `'` before it.
fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) => terminal::lines(text),
        other => terminal::lines(&other.to_string()),
    };
    let is_formula = text.starts_with(['\t', '\r'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

/// One line of JSON that is safe to show on a terminal, and still means the same.
pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, EscapeControls))?;
    out.write_all(b"\n")
}

/// JSON escapes only the first 32 control characters; terminals obey the others too.
struct EscapeControls;

impl Formatter for EscapeControls {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let (bytes, mut done) = (text.as_bytes(), 0);
        // DEL, and the first byte of U+0080 to U+00BF.
        for at in memchr::memchr2_iter(0x7f, 0xc2, bytes) {
            if let Some(control) = text[at..].chars().next().filter(|c| c.is_control()) {
                out.write_all(&bytes[done..at])?;
                write!(out, "\\u{:04x}", u32::from(control))?;
                done = at + control.len_utf8();
            }
        }
        out.write_all(&bytes[done..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn no_cell_is_a_formula() {
        for text in [
            "=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "  =1", "\n=1", "＝1",
        ] {
            assert_eq!(cell(&json!(text)), format!("'{text}"));
        }
        assert_eq!(cell(&json!("a=b")), "a=b");
        assert_eq!(cell(&json!({"a": [1]})), r#"{"a":[1]}"#);
        assert_eq!(cell(&json!("\u{1b}[2Jx\r\ny")), "\u{fffd}[2Jx\r\ny");
    }

    #[test]
    fn json_holds_no_control_character_and_loses_none() {
        let (text, mut line) = ("£\u{1b}[2J\u{9b}31m\u{7f}é\u{85}", Vec::new());
        write_json_line(&mut line, &text).unwrap();
        let line = String::from_utf8(line).unwrap();
        assert!(
            !line.trim_end_matches('\n').contains(char::is_control),
            "{line:?}"
        );
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
