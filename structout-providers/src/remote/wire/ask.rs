//! A request together with the model that it goes to.

use structout::chat::{Attachment, Output, OutputSchema, Request, Role};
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

/// The kinds of [`Output`] that the wire formats know, so that they need no arm for the others.
#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Text,
    Json,
    Native(&'a OutputSchema),
    Tool(&'a OutputSchema),
}

/// A request that its target can take.
#[derive(Clone, Copy)]
pub(in crate::remote) struct Ask<'a> {
    pub(super) target: Target<'a>,
    pub(super) request: &'a Request,
    pub(super) form: Form<'a>,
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
        if has_unknown_role(request) {
            let message = format!("{} cannot take a message of this role", target.vendor);
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        let form = match &request.output {
            Output::Text => Form::Text,
            Output::Json => Form::Json,
            Output::Native(schema) => Form::Native(schema),
            Output::Tool(schema) => Form::Tool(schema),
            _ => {
                let message = format!("{} cannot give this kind of output", target.vendor);
                return Err(Error::new(ErrorKind::UnsupportedMode, message));
            }
        };
        Ok(Self {
            target,
            request,
            form,
            streaming,
        })
    }

    /// Whether more than text is asked for.
    pub(super) fn is_structured(&self) -> bool {
        !matches!(self.form, Form::Text)
    }

    pub(super) fn forces_tool(&self) -> bool {
        matches!(self.form, Form::Tool(_))
    }
}

fn has_unknown_role(request: &Request) -> bool {
    let mut roles = request.messages.iter().map(|message| &message.role);
    roles.any(|role| !matches!(role, Role::User | Role::Assistant))
}

fn has_pdf(request: &Request) -> bool {
    request
        .messages
        .iter()
        .flat_map(|message| &message.attachments)
        .any(Attachment::is_pdf)
}
