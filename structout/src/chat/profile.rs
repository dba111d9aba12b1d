//! A provider's identity and capabilities.

use crate::dialect::Dialect;
use std::fmt;

const ANONYMOUS: &str = "custom";

/// Who a provider is, and which modes it offers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The vendor, for traces and errors.
    pub name: String,
    /// The model, for traces, requests and attempts.
    pub model: String,
    /// The schema dialect that the provider takes.
    pub dialect: Dialect,
    /// The schema dialect for tools, if it differs.
    pub tool_dialect: Option<Dialect>,
    /// Whether the dialect's limits on the size of a schema hold for this model.
    pub limits_schema_size: bool,
    /// The output limit that the provider applies if a request has none. A budget never raises it.
    pub default_max_tokens: Option<u32>,
    /// Whether the provider has native structured output.
    pub native: bool,
    /// Whether the model reads a native schema. If not, the format prompt is sent as well.
    pub sees_schema: bool,
    /// Whether the provider can ask for the answer as a tool call.
    pub tool: bool,
    /// Whether the provider has a JSON mode.
    pub json: bool,
    /// Whether the provider offers the model a request's [`tools`](super::Request::tools).
    pub user_tools: bool,
    /// Whether the model can still call them under a native schema. On many servers it silently cannot.
    pub native_with_tools: bool,
    pub(crate) address: Unshown,
    pub(crate) settings: Unshown,
}

/// Text that may hold a credential, so that it is only ever hashed.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Unshown(Option<String>);

impl Unshown {
    #[cfg(feature = "cache")]
    pub fn text(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }
}

impl fmt::Debug for Unshown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Profile {
    /// A provider that offers nothing but the prompt. Set the fields for what else it has.
    pub fn new(name: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            model: model.into(),
            dialect: Dialect::Full,
            tool_dialect: None,
            limits_schema_size: true,
            default_max_tokens: None,
            native: false,
            sees_schema: false,
            tool: false,
            json: false,
            user_tools: false,
            native_with_tools: false,
            address: Unshown::default(),
            settings: Unshown::default(),
        }
    }

    /// Sets the server's address, so that a cache tells two servers apart. It is never shown or stored.
    #[must_use]
    pub fn with_address(mut self, address: impl Into<String>) -> Self {
        self.address.0 = Some(address.into());
        self
    }

    /// Sets the provider's own settings that can change a reply, in any form that stays the same from
    /// run to run. They are part of the cache key, and are never shown or stored.
    #[must_use]
    pub fn with_settings(mut self, settings: impl Into<String>) -> Self {
        self.settings.0 = Some(settings.into());
        self
    }

    /// The profile of a provider that does not say who it is.
    pub(crate) fn anonymous() -> Self {
        Self::new(ANONYMOUS, "")
    }

    /// Whether nothing tells this provider from others that have the default profile.
    #[cfg(feature = "cache")]
    pub(crate) fn is_anonymous(&self) -> bool {
        let has_details = self.address.0.is_some() || self.settings.0.is_some();
        self.name == ANONYMOUS && self.model.is_empty() && !has_details
    }
}
