//! A request together with the model that it goes to.

use structout::chat::{Attachment, Output, Request};
use structout::{Error, ErrorKind};

/// The model that a request goes to.
#[derive(Clone, Copy)]
pub(in crate::remote) struct Target<'a> {
    /// For messages.
    pub vendor: &'a str,
    pub model: &'a str,
    pub takes_pdf: bool,
    /// Whether the model is the API's owner's, and not another's behind the same API.
    pub is_vendors_model: bool,
}

/// A request that its target can take.
#[derive(Clone, Copy)]
pub(in crate::remote) struct Ask<'a> {
    pub(super) target: Target<'a>,
    pub(super) request: &'a Request,
    pub streaming: bool,
}

impl<'a> Ask<'a> {
    pub fn new(target: Target<'a>, request: &'a Request, streaming: bool) -> Result<Self, Error> {
        if !target.takes_pdf && has_pdf(request) {
            let message = format!(
                "{} cannot take a PDF: send its text, or its pages as images",
                target.vendor
            );
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        Ok(Self {
            target,
            request,
            streaming,
        })
    }

    /// Whether more than text is asked for.
    pub(super) fn is_structured(&self) -> bool {
        self.request.output != Output::Text
    }

    pub(super) fn forces_tool(&self) -> bool {
        matches!(self.request.output, Output::Tool(_))
    }
}

fn has_pdf(request: &Request) -> bool {
    request
        .messages
        .iter()
        .flat_map(|message| &message.attachments)
        .any(Attachment::is_pdf)
}
