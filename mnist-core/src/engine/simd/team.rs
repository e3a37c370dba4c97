//! Threads for steps that last microseconds, too short to put a thread to sleep between them.
//!
//! Each thread starts on the same share of the items every time, so its weights stay in its cache. Then it takes
//! what is left of the others' shares, so a core that is busy elsewhere holds nobody up.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// The calling thread and its helpers. They end with [`Team::with`]: a notebook's cell must leave none behind.
pub(crate) struct Team {
    size: usize,
    /// Helpers hold the read lock for as long as they are in the job.
    job: RwLock<Option<Job<'static>>>,
    jobs_posted: AtomicUsize,
    dismissed: AtomicBool,
}

/// How many threads can run at once.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Team {
    /// Runs `work` with a team of up to `size` threads.
    pub fn with<R>(size: usize, work: impl FnOnce(&Team) -> R) -> R {
        let team = Team { size: size.max(1), job: None.into(), jobs_posted: 0.into(), dismissed: false.into() };
        std::thread::scope(|scope| {
            let _dismiss = Finally(|| team.dismissed.store(true, SeqCst));
            team.hire(scope);
            work(&team)
        })
    }

    /// Calls `work` once on each item, with its index.
    pub fn for_each<T: Send>(&self, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
        let count = items.len();
        let waiting: Vec<_> = items.iter_mut().map(|item| Mutex::new(Some(item))).collect();
        let job = |seat: usize| {
            let first = seat * count / self.size;
            // Past its own share a thread meets the others' from the back, which their owners would reach last.
            let end = ((seat + 1) * count / self.size).max(first + 1).min(count);
            for index in (first..end).chain((0..first).rev()).chain((end..count).rev()) {
                if let Some(item) = waiting[index].try_lock().ok().and_then(|mut item| item.take()) {
                    work(index, item);
                }
            }
        };
        if count > 1 && self.size > 1 { self.run(&job) } else { job(0) }
    }

    /// Does two different things side by side.
    pub fn both(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        self.for_each::<&mut (dyn FnMut() + Send)>(&mut [first, second], |_, task| task());
    }

    fn hire<'scope>(&'scope self, scope: &'scope std::thread::Scope<'scope, '_>) {
        for seat in 1..self.size {
            // If the system has no thread to give, the others take this seat's share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || self.help(seat));
        }
    }

    fn run(&self, job: Job<'_>) {
        let _withdraw = Finally(|| self.post(None));
        // SAFETY: only the lifetime changes. Helpers use the job only under the read lock, and `_withdraw` removes
        // it under the write lock before this function returns or unwinds, so no use outlives the borrow.
        #[expect(unsafe_code)]
        self.post(Some(unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) }));
        self.jobs_posted.fetch_add(1, SeqCst);
        job(0);
    }

    fn post(&self, job: Option<Job<'static>>) {
        wait_until(|| self.job.try_write().map(|mut posted| *posted = job).is_ok());
    }

    fn help(&self, seat: usize) {
        let mut seen = 0;
        while !self.dismissed.load(SeqCst) {
            wait_until(|| self.jobs_posted.load(SeqCst) != seen || self.dismissed.load(SeqCst));
            seen = self.jobs_posted.load(SeqCst);
            if let Ok(posted) = self.job.try_read()
                && let Some(job) = *posted
            {
                job(seat);
            }
        }
    }
}

/// Spins at first, then offers the core to others, and at last sleeps.
fn wait_until(mut ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !ready() {
        match start.elapsed().as_micros() {
            0..20 => std::hint::spin_loop(),
            20..3000 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(100)),
        }
    }
}

/// Runs when its scope ends, even by a panic.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}
