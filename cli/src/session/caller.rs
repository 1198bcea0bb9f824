//! Who runs a command, and through what.

use std::env;

use powercontext_model::{Error, Result, text::clip};
use powercontext_proto::{Author, Empty};

use super::Session;

/// Variables that the hosts set in an agent's shell.
const HOST_VARIABLES: [(&str, &str); 3] = [
    ("CLAUDECODE", "claude-code"),
    ("CODEX_THREAD_ID", "codex"),
    ("GEMINI_CLI", "gemini"),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Interface {
    #[default]
    Shell,
    /// An agent that has the MCP tools.
    Tools,
}

impl Interface {
    /// The wording that the caller can act on: a command and its flags, or a tool and its fields.
    pub fn word<T>(self, in_shell: T, in_tools: T) -> T {
        match self {
            Self::Shell => in_shell,
            Self::Tools => in_tools,
        }
    }
}

#[derive(Clone, Default)]
pub struct Caller {
    pub interface: Interface,
    /// The MCP client's name.
    pub agent: Option<String>,
    /// The MCP session. Without one, the workspace stands for the session.
    pub session_id: Option<String>,
    /// The Scope that the MCP session stays on, whatever the worktree is bound to.
    pub scope_id: Option<String>,
}

impl Session<'_> {
    /// See [`Interface::word`].
    pub fn word<T>(&self, in_shell: T, in_tools: T) -> T {
        self.caller.interface.word(in_shell, in_tools)
    }

    /// Who the caller says that it is. A server puts a personal token's principal in the name's place.
    pub fn author(&self) -> Result<Author> {
        let in_shell = || {
            HOST_VARIABLES
                .iter()
                .find(|(variable, _)| env::var_os(variable).is_some())
        };
        let agent = self.caller.agent.as_deref().or_else(|| Some(in_shell()?.1));
        Ok(Author {
            name: self.declared_name()?,
            agent: agent.and_then(|agent| tidy(agent, 128)),
            verified: false,
        })
    }

    /// The name that work waits on, when it waits on the caller.
    pub async fn own_name(&self) -> Result<String> {
        if self.server.is_some_and(|server| server.credentials.token.is_some())
            && let Some(name) = self.api.get_identity(Empty {}).await?.name
        {
            return Ok(name);
        }
        self.declared_name()
    }

    /// With the author's name, this tells one actor from another.
    pub fn session_id(&self) -> Result<String> {
        match &self.caller.session_id {
            Some(id) => Ok(id.clone()),
            None => Ok(self.workspace()?.sender()),
        }
    }

    fn declared_name(&self) -> Result<String> {
        let name = |name: Option<String>| tidy(&name?, 256);
        name(env::var("POWERCONTEXT_AUTHOR").ok())
            .or_else(|| name(self.git_user()))
            .or_else(|| name(whoami::username().ok()))
            .ok_or_else(|| {
                Error::invalid(
                    "POWERCONTEXT_AUTHOR",
                    "must be set, as neither Git nor the system knows your name",
                )
            })
    }

    fn git_user(&self) -> Option<String> {
        let own = self
            .workspace()
            .ok()
            .and_then(|workspace| workspace.git(git2::Repository::config));
        let config = own.unwrap_or_else(git2::Config::open_default).ok()?;
        config.get_string("user.name").ok()
    }
}

/// `None` for a blank text.
fn tidy(text: &str, most: usize) -> Option<String> {
    Some(clip(text.trim(), most)).filter(|text| !text.is_empty())
}
