//! What a command computes on: one drive, or a pool.

use std::sync::Mutex;

use serde_json::json;
use torusdrive::transport::Drive;
use torusdrive::{Address, Event, Network, Options, Pool, PoolOutcome, Program, Session};

use crate::device::explain_force;
use crate::progress;
use crate::report::{Report, note};

pub enum Drives {
    One(Session),
    Pool(Box<Pool>),
}

impl Drives {
    pub fn open(mut options: Options, network: Network) -> anyhow::Result<Self> {
        let show = Mutex::new(progress::show("computing"));
        let alone = |options| Session::open(&options).map(Self::One).map_err(explain_force);
        let is_named =
            matches!(&options.address, Address::Tcp(to) | Address::SpdkTcp(to) if to.socket().is_none());
        if !is_named && !matches!(options.address, Address::Pool(_)) {
            return alone(options);
        }
        let mut pool = Pool::new(&options, move |event| match event {
            Event::Lost(address, error) => note(format!("going on without {address:#}: {error}")),
            Event::Done(done, total) => show.lock().into_iter().for_each(|mut show| show(done, total)),
            _ => {}
        })?;
        pool.network = network;
        if let Some(address) = pool.only_drive().filter(|_| is_named) {
            options.address = address.clone();
            return alone(options);
        }
        Ok(Self::Pool(Box::new(pool)))
    }

    pub fn into_session(self) -> anyhow::Result<Session> {
        match self {
            Self::One(session) => Ok(session),
            Self::Pool(pool) => Ok(pool.into_session()?),
        }
    }

    /// The only drive, or one of the pool's.
    pub fn first(&mut self) -> anyhow::Result<&Drive> {
        Ok(match self {
            Self::One(session) => session.drive(),
            Self::Pool(pool) => pool.session()?.drive(),
        })
    }

    /// The only drive, or the pool's drive that has this table.
    pub fn home_of(&mut self, table: &str) -> anyhow::Result<&Session> {
        Ok(match self {
            Self::One(session) => session,
            Self::Pool(pool) => pool.home_of(table)?,
        })
    }

    /// The parts for rows that can be computed apart.
    pub fn parts_for(&self, rows: u64) -> u64 {
        match self {
            Self::One(_) => 1,
            Self::Pool(pool) => pool.parts_for(rows),
        }
    }

    /// Fails if one drive cannot run the program. A pool's boards may differ, so it checks each as it goes.
    pub fn check(&mut self, program: &Program, rows: u64) -> anyhow::Result<()> {
        match self {
            Self::One(session) => Ok(session.check_program(program, rows)?),
            Self::Pool(pool) => Ok(pool.session().map(drop)?),
        }
    }
}

/// How a pool has shared a run.
pub struct Spread {
    span_seconds: f64,
    rows: Vec<(Address, u64)>,
    lost: Vec<String>,
}

impl Spread {
    pub fn new<C>(pool: &Pool, outcome: &PoolOutcome<C>) -> Self {
        Self { span_seconds: outcome.span_seconds, rows: outcome.rows.clone(), lost: pool.lost().to_vec() }
    }

    pub fn rows<'label>(&self) -> Vec<(&'label str, String)> {
        let each: Vec<_> = self.rows.iter().map(|(address, rows)| format!("{rows} on {address:#}")).collect();
        let span = format!(
            "{:.3} ms of device time, with key loading and a modelled network",
            self.span_seconds * 1e3
        );
        let mut rows = vec![
            ("pool", format!("rows: {}; the times are the busiest drive's", each.join(", "))),
            ("first to last", span),
        ];
        rows.extend(self.lost.iter().map(|loss| ("lost", loss.clone())));
        rows
    }

    pub fn add_to(&self, report: &mut Report) {
        let drives: Vec<_> = self
            .rows
            .iter()
            .map(|(address, rows)| json!({"device": format!("{address:#}"), "rows": rows}))
            .collect();
        report.json["pool"] = json!({"span_seconds": self.span_seconds, "drives": drives, "lost": self.lost});
    }
}
