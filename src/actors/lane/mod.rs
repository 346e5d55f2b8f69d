//! A lane is a thread that runs many HostActors and a ParserActor for their small pages. There is one for each core.

mod intents;

pub use intents::Hurry;

use super::db::Db;
use super::parser::{Job, ParserActor, Verdict};
use actix::{Actor, Addr};
use actix_rt::{Arbiter, ArbiterHandle, System};
use intents::Intents;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};

/// `select` recurses as deep as a page nests.
pub const STACK_BYTES: usize = 16 << 20;

/// A request takes some 100 KB while its reply comes in, so sites that fall due together must not all start at
/// once. Only requests this young count against the limit, or slow sites would hold the others up.
const YOUNG_REQUESTS: usize = 192;
const YOUTH: Duration = Duration::from_millis(40);

pub fn new_thread(name: &str) -> ArbiterHandle {
    let (sender, receiver) = std::sync::mpsc::channel();
    let run = move || {
        let system = System::new();
        let _ = sender.send(Arbiter::current());
        let _ = system.run();
    };
    std::thread::Builder::new()
        .name(name.into())
        .stack_size(STACK_BYTES)
        .spawn(run)
        .expect("a thread can be started");
    receiver.recv().expect("the thread has started")
}

/// Starts the lanes, and as many threads again for pages that would hold a lane up.
pub fn start_all(db: &Db) -> Vec<ArbiterHandle> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let start_parser = |_| {
        let db = db.clone();
        ParserActor::start_in_arbiter(&new_thread("parser"), |_| ParserActor::new(db))
    };
    let far_parsers: Vec<_> = (0..cores.max(2)).map(start_parser).collect();
    let start_lane = |_| {
        let (thread, db, far_parsers) = (new_thread("lane"), db.clone(), far_parsers.clone());
        thread.spawn_fn(move || Lane::start(db, far_parsers));
        thread
    };
    (0..cores).map(start_lane).collect()
}

thread_local! {
    static LANE: OnceCell<Rc<Lane>> = const { OnceCell::new() };
}

pub struct Lane {
    near_parser: Addr<ParserActor>,
    far_parsers: Vec<Addr<ParserActor>>,
    next_far: Cell<usize>,
    pub intents: Rc<Intents>,
    young: Semaphore,
}

impl Lane {
    fn start(db: Db, far_parsers: Vec<Addr<ParserActor>>) {
        let near_parser = ParserActor::new(db.clone()).start();
        let lane = Rc::new(Self {
            near_parser,
            far_parsers,
            next_far: 0.into(),
            intents: Rc::default(),
            young: Semaphore::new(YOUNG_REQUESTS),
        });
        LANE.with(|own| own.get_or_init(|| lane.clone()).clone());
        actix_rt::spawn(async move { lane.intents.commit_in_groups(db).await });
    }

    pub fn current() -> Rc<Self> {
        LANE.with(|lane| lane.get().expect("hosts run on lanes").clone())
    }

    pub async fn admit(&self) -> SemaphorePermit<'_> {
        self.young
            .acquire()
            .await
            .expect("the semaphore is never closed")
    }

    /// Runs a request, and gives its place up when it ends or is no longer young. It does not age while the
    /// database stalls, or all who fell due meanwhile would leave together afterwards.
    pub async fn while_young<T>(
        &self,
        place: Option<SemaphorePermit<'_>>,
        mut request: impl Future<Output = T> + Unpin,
    ) -> T {
        loop {
            match tokio::time::timeout(YOUTH, &mut request).await {
                Ok(result) => return result,
                Err(_) if self.intents.stall() > YOUTH / 4 => {}
                Err(_) => break,
            }
        }
        drop(place);
        request.await
    }

    pub async fn parse(&self, job: Box<Job>) -> Verdict {
        let parser = if job.is_light() {
            &self.near_parser
        } else {
            self.next_far
                .update(|last| (last + 1) % self.far_parsers.len());
            &self.far_parsers[self.next_far.get()]
        };
        ParserActor::ask(parser, job).await
    }
}
