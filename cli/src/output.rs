//! What a command prints, for people or as JSON, and how the process ends.

use std::{fmt::Display, io::Write, process::ExitCode};

use anstyle::{AnsiColor, Style};
use powercontext_model::{Code, Error, Result, text::visible};
use powercontext_proto::Scope;
use serde::Serialize;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

#[derive(Default)]
pub struct Output {
    /// Our own styles are the only escape sequences in it.
    pub text: String,
    /// `None` if the text is all there is, whatever was asked for.
    pub json: Option<Value>,
    pub failed: bool,
}

impl Output {
    pub fn new(text: impl Into<String>, json: impl Serialize) -> Result<Self> {
        Ok(Self {
            text: text.into(),
            json: Some(serde_json::to_value(json).map_err(Error::internal)?),
            failed: false,
        })
    }

    /// Every result about a Scope names it.
    pub fn about(scope: &Scope, text: impl Into<String>, json: impl Serialize) -> Result<Self> {
        let mut output = Self::new(text, json!({"scope_id": scope.scope_id, "title": scope.title}))?;
        if let (Some(Value::Object(all)), Value::Object(more)) =
            (&mut output.json, serde_json::to_value(json).map_err(Error::internal)?)
        {
            all.extend(more);
        }
        Ok(output)
    }

    pub fn raw(bytes: impl AsRef<[u8]>) -> Self {
        Self {
            text: String::from_utf8_lossy(bytes.as_ref()).into(),
            ..Self::default()
        }
    }

    /// A text among the fields of its JSON.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.json.as_ref()?[name].as_str()
    }

    pub fn plain_text(&self) -> String {
        anstream::adapter::strip_str(self.text.trim_end()).to_string()
    }
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Users' text, on one line.
pub fn line(text: &str) -> String {
    visible(text).replace('\n', " ")
}

pub fn name(scope: &Scope) -> String {
    format!(
        "{} {}",
        paint(BOLD, line(&scope.title)),
        paint(DIM, format!("({})", line(&scope.scope_id)))
    )
}

/// A command that the reader may want to run.
pub fn hint(command: &str) -> String {
    paint(AnsiColor::Cyan.on_default(), format!("`powercontext {command}`"))
}

pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Aligned columns, under the first row as their header. Cells hold no styles.
pub fn table(rows: &[Vec<String>]) -> String {
    let widths: Vec<_> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(60))
        .collect();
    let format = |(index, row): (usize, &Vec<String>)| {
        let padded: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(2 + width.saturating_sub(cell.width()))))
            .collect();
        paint(if index == 0 { DIM } else { Style::new() }, padded.trim_end())
    };
    rows.iter().enumerate().map(format).collect::<Vec<_>>().join("\n")
}

pub fn warn(message: impl Display) {
    anstream::eprintln!("{} {}", paint(WARN, "warning:"), visible(&message.to_string()));
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(text: &str) -> std::io::Result<()> {
    let ending = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let mut stdout = anstream::stdout().lock();
    // Only styled text goes through the filter, which would also drop a DEL that JSON leaves unescaped.
    let written = if text.contains('\u{1b}') {
        write!(stdout, "{text}{ending}")
    } else {
        write!(std::io::stdout(), "{text}{ending}")
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// JSON with the characters that could steer a terminal written as escapes. It parses to the same value.
pub fn safe_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= '\u{7f}' && powercontext_model::text::is_hidden(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                safe += &format!("\\u{unit:04x}");
            }
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Prints a command's result, and gives the status to exit with.
pub fn finish(result: Result<Output>, as_json: bool) -> ExitCode {
    let show = |json: &Value| print(&safe_json(&format!("{json:#}")));
    let printed = result.and_then(|output| {
        let printed = match &output.json {
            Some(json) if as_json => show(json),
            _ => print(&output.text),
        };
        match printed {
            Ok(()) => Ok(output.failed),
            Err(error) => Err(Code::Internal.error(format!("Cannot write the output: {error}."))),
        }
    });
    let error = match printed {
        Ok(failed) => return ExitCode::from(u8::from(failed)),
        Err(error) => error,
    };
    anstream::eprintln!("{} {}", paint(BAD, "error:"), visible(&error.message));
    if as_json {
        show(&error.envelope()).ok();
    }
    ExitCode::from(match error.code {
        Code::WorkspaceDiverged => 4,
        code if code.http_status() == 409 => 3,
        _ => 1,
    })
}
