//! The last verdict of a conversation, kept so that advisors can validate a reply without running its checks again.

use crate::chat::{Question, Reply, Request, ensure_no_answer_offer};
use crate::codec::{Rejection, Verdict};
use crate::sync::lock;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(super) struct LastVerdict(Mutex<Option<(Arc<Reply>, Verdict)>>);

impl LastVerdict {
    pub fn set(&self, reply: Arc<Reply>, verdict: Verdict) {
        *lock(&self.0) = Some((reply, verdict));
    }

    pub fn clear(&self) {
        *lock(&self.0) = None;
    }

    /// Calls `view` on the verdict, if it is for this reply to the same question.
    pub fn get<R>(&self, reply: &Reply, view: impl FnOnce(&Verdict) -> R) -> Option<R> {
        let last = lock(&self.0);
        let (known, verdict) = last.as_ref()?;
        let is_same = says_the_same(known, reply) && known.question == reply.question;
        is_same.then(|| view(verdict))
    }

    /// Calls `view` on the last reply and its verdict.
    pub fn view<R>(&self, view: impl FnOnce(&Reply, &Verdict) -> R) -> Option<R> {
        lock(&self.0)
            .as_ref()
            .map(|(reply, verdict)| view(reply, verdict))
    }

    /// Takes the verdict, if it is for this reply. An advisor may have made a new reply with the same text.
    pub fn take(&self, reply: &Reply) -> Option<Verdict> {
        let (known, verdict) = lock(&self.0).take()?;
        says_the_same(&known, reply).then_some(verdict)
    }

    /// The follow-up question that the request asks, whichever advisor has made the request.
    pub fn question_in(&self, request: &mut Request) -> Option<Question> {
        let last = lock(&self.0);
        let (reply, verdict) = last.as_ref()?;
        let (error, about) = match verdict.outcome.as_ref().err()? {
            Rejection::Doubtful(error, answer) => (error, Some(answer.clone())),
            Rejection::Invalid(error) => (error, None),
            Rejection::Final(_) => return None,
        };
        ensure_no_answer_offer(request, reply, error).then_some(Question { about })
    }
}

fn says_the_same(known: &Reply, reply: &Reply) -> bool {
    let has_other_tokens = !reply.tokens.is_empty() && known.tokens != reply.tokens;
    known.stop == reply.stop
        && known.text == reply.text
        && known.tool_calls == reply.tool_calls
        && !has_other_tokens
}
