//! A batch that goes through a vendor's batch API, and keeps its state in a folder.
//!
//! No row's state is stored. A row is run as an ordinary call on the results that the folder has, until
//! it ends or makes a request that has none. That request goes into a job, and once the job is over the
//! row is run again from its start.

mod api;
mod driver;
mod folder;
mod group;
mod ids;
mod job;
mod job_set;
mod manifest;
mod pass;
mod polled_job;
mod queue;
mod record;
mod results;
mod spending;
mod spool;
mod start;
mod transport;
mod unsent;
mod uploads;

pub(super) use start::run;
