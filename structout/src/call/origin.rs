//! What gave a response its confidences. A threshold holds only for responses of the same origin.

use super::client::Client;
use crate::chat::Attempt;
use crate::codec::{GenerationOptions, SettingsIdentity};
use crate::compare::leaves;
use crate::constraint::Constraints;
use crate::converter::ErasedConverter;
use crate::disk::digest_of;
use crate::route::AcceptedBody;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What a threshold needs of a response, also of one that was serialized.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub origin: Origin,
    /// The pointer of each of the answer's leaves, and whether its value is absent.
    pub leaves: Vec<(String, bool)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The models that have answered, as their vendors name them.
    pub models: BTreeSet<String>,
    /// A digest of the schema.
    pub schema: String,
    /// A digest of the providers and of the settings that change how often answers are right.
    pub settings: String,
}

impl Provenance {
    /// `None` if the converter has no schema.
    pub(super) fn of(
        client: &Client,
        converter: &dyn ErasedConverter,
        constraints: &Constraints,
        attempts: &[Attempt],
        body: &AcceptedBody,
    ) -> Option<Box<Self>> {
        let mut all = Vec::new();
        leaves(
            &constraints.outline(converter)?,
            body.tree()?,
            &mut |pointer, is_absent| {
                all.push((pointer.to_owned(), is_absent));
            },
        );
        Some(Box::new(Self {
            origin: Origin::of(client, converter.answer_schema()?, constraints, attempts),
            leaves: all,
        }))
    }
}

impl Origin {
    fn of(client: &Client, schema: &str, constraints: &Constraints, attempts: &[Attempt]) -> Self {
        let settings = &client.settings;
        let generation = GenerationOptions {
            max_tokens: None,
            seed: None,
            wants_confidence: true,
            ..settings.generation.clone()
        };
        let steering = SettingsIdentity::of(settings.mode, &generation, constraints);
        let profiles = client.backends.iter().map(|backend| &backend.profile);
        let providers = Vec::from_iter(
            profiles.map(|profile| [&profile.name, &profile.model, profile.settings.text()]),
        );
        let valid = attempts
            .iter()
            .filter(|attempt| attempt.violations.is_empty());
        Self {
            models: valid
                .filter_map(|attempt| attempt.reply.model.clone())
                .collect(),
            schema: digest_of(&schema),
            settings: digest_of(&(providers, steering, settings.chunks.chars)),
        }
    }
}
