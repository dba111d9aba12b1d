//! What a server has shown of itself, and how a request is changed to suit it.
//!
//! Models' names say little, and change. So a request is sent as the API describes it, is changed
//! after a complaint, and the change is kept once it has worked.

use super::failure::{Complaint, Failure};
use structout::ErrorKind;
use structout::chat::{Output, Request};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Habits {
    pub refuses_temperature: bool,
    pub wants_other_limit_name: bool,
    pub refuses_forced_tool: bool,
    pub has_tools_only_on_responses: bool,
    pub ollama: Ollama,
}

/// Whether a server that imitates OpenAI is Ollama, whose imitation cuts long prompts in silence.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ollama {
    #[default]
    Unseen,
    /// Its own API is to be tried.
    Suspected,
    /// Its own API is not at this address.
    OutOfReach,
    /// Its own API has answered.
    Reached,
}

impl Habits {
    /// The habits with which a request that has failed may yet work. Each changes at most once.
    pub fn after(mut self, failure: &Failure, request: &Request) -> Option<Self> {
        let before = self;
        let has_temperature = request.temperature.is_some() && !self.refuses_temperature;
        let has_tool = matches!(request.output, Output::Tool(_));
        match failure.complaint? {
            // First, since it is the change that a user misses least.
            Complaint::ForcedTool | Complaint::SomeParameter
                if has_tool && !self.refuses_forced_tool =>
            {
                self.refuses_forced_tool = true;
            }
            Complaint::Temperature | Complaint::SomeParameter if has_temperature => {
                self.refuses_temperature = true;
            }
            Complaint::LimitName if request.max_tokens.is_some() => {
                self.wants_other_limit_name = true;
            }
            Complaint::ToolsOnChat if has_tool => self.has_tools_only_on_responses = true,
            _ => {}
        }
        (self != before).then_some(self)
    }

    /// The habits after a response from where Ollama's own API was suspected has failed.
    pub fn after_trying_ollama(self, failure: &Failure) -> Option<Self> {
        let is_ollamas_answer = failure.kind == ErrorKind::ContextTooLong;
        let is_elsewhere = self.ollama == Ollama::Suspected && !is_ollamas_answer;
        is_elsewhere.then_some(Self {
            ollama: Ollama::OutOfReach,
            ..self
        })
    }

    /// Adds what another request has found to work.
    pub fn learn(&mut self, other: Self) {
        if other.refuses_temperature && !self.refuses_temperature {
            tracing::warn!(target: "structout", "the model refuses `temperature`, which is left out from now on");
        }
        self.refuses_temperature |= other.refuses_temperature;
        self.wants_other_limit_name |= other.wants_other_limit_name;
        self.refuses_forced_tool |= other.refuses_forced_tool;
        self.has_tools_only_on_responses |= other.has_tools_only_on_responses;
        self.ollama = self.ollama.max(other.ollama);
    }
}
