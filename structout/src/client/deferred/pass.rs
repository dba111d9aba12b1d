//! One run of each row of a group that still waits for its result.

use super::draft::{Draft, Drafts};
use super::group::Group;
use super::let_others_run;
use super::row::{Parked, Row, Shelf};
use super::spending::{Load, Spending};
use super::spool::Prompts;
use crate::BoxFuture;
use crate::chat::Prompt;
use crate::client::batch::Indexed;
use crate::client::task::{Surroundings, Task};
use crate::convert::Converter;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Pass<'a, C: Converter> {
    pub group: usize,
    task: Arc<Task<'a, C>>,
    shelf: Arc<Shelf>,
    prompts: Prompts,
    unread: Range<usize>,
    running: FuturesUnordered<BoxFuture<'a, Ran<C::Output>>>,
    /// `None` if the pass only hands over what the folder has.
    intake: Option<Intake>,
}

/// Takes requests for new jobs, for as long as the sum allows.
pub(super) struct Intake {
    pub drafts: Drafts,
    pub spending: Spending,
    /// That of the drafts and of all open jobs.
    pub load: Load,
    pub is_full: bool,
}

enum Ran<T> {
    Ended(Indexed<T>),
    Parked(BTreeMap<String, Parked>),
}

impl<'a, C: Converter + 'a> Pass<'a, C> {
    pub fn new(
        task: Arc<Task<'a, C>>,
        shelf: Shelf,
        (group, rows): (usize, Range<usize>),
        prompts: Prompts,
        intake: Option<Intake>,
    ) -> Self {
        Self {
            group,
            task,
            shelf: Arc::new(shelf),
            prompts,
            unread: rows,
            running: FuturesUnordered::new(),
            intake,
        }
    }

    /// The next row that has ended, with at most `concurrency` in their checks at once.
    pub async fn next(
        &mut self,
        group: &Group,
        concurrency: usize,
    ) -> io::Result<Option<Indexed<C::Output>>> {
        loop {
            while self.running.len() < concurrency
                && let Some(index) = self.unread.next()
            {
                if group.is_waiting(index) {
                    let prompt = self.prompts.read()?;
                    self.running.push(self.run(index, prompt));
                } else {
                    self.prompts.skip()?;
                }
                let_others_run(index).await;
            }
            match self.running.next().await {
                Some(Ran::Ended(result)) => return Ok(Some(result)),
                Some(Ran::Parked(requests)) => self.take(&requests)?,
                None => return Ok(None),
            }
        }
    }

    fn run(&self, index: usize, prompt: Prompt) -> BoxFuture<'a, Ran<C::Output>> {
        let task = self.task.clone();
        let row = Row::new(index, self.shelf.clone());
        Box::pin(async move {
            let surroundings = Surroundings {
                jobs: Some(&row),
                ..Surroundings::default()
            };
            match task.run(prompt, surroundings).await {
                Err(error) if error.is_parked() => Ran::Parked(row.take_parked()),
                result => Ran::Ended((index, result)),
            }
        })
    }

    fn take(&mut self, requests: &BTreeMap<String, Parked>) -> io::Result<()> {
        let Some(intake) = &mut self.intake else {
            return Ok(());
        };
        for (id, request) in requests {
            let load = intake.load.with(1, request.estimated_input_tokens);
            intake.is_full |= !intake.spending.admits(load);
            if intake.is_full {
                break;
            }
            intake.load = load;
            intake.drafts.add(&self.shelf.folder, id, request)?;
        }
        Ok(())
    }

    /// The new jobs, and whether the sum has kept requests out of them.
    pub fn finish(self) -> io::Result<(Vec<Draft>, bool)> {
        match self.intake {
            Some(intake) => Ok((intake.drafts.finish()?, intake.is_full)),
            None => Ok((Vec::new(), false)),
        }
    }
}
