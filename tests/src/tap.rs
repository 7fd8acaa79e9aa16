//! Watches the commands on their way to a drive.

use std::sync::mpsc::{Receiver, channel};

use torusdrive::protocol::Command;
use torusdrive::transport::{Completion, Data, Drive, Error, Queue, Transport};

/// Shows `watch` each I/O command with its bytes of data and metadata. If it returns false, the command is lost.
pub fn tapped(drive: Drive, watch: impl Fn(&Command, usize) -> bool + Send + Sync + 'static) -> Drive {
    tapped_within(drive.max_transfer(), drive, watch)
}

/// The same, through a transport whose commands carry at most `max_transfer` bytes.
pub fn tapped_within(
    max_transfer: usize,
    drive: Drive,
    watch: impl Fn(&Command, usize) -> bool + Send + Sync + 'static,
) -> Drive {
    Drive::new(Tap(drive, move |command: &Command, bytes, _: &[u8]| watch(command, bytes), max_transfer))
        .unwrap()
}

/// Gives the receiver each I/O command's length, and the data that it takes to the drive.
pub fn recorded(drive: Drive) -> (Drive, Receiver<(usize, Vec<u8>)>) {
    let ((sender, receiver), max_transfer) = (channel(), drive.max_transfer());
    let record = move |_: &Command, bytes, sent: &[u8]| {
        let _ = sender.send((bytes, sent.to_vec()));
        true
    };
    (Drive::new(Tap(drive, record, max_transfer)).unwrap(), receiver)
}

struct Tap<F>(Drive, F, usize);

fn bytes(data: &Data<'_>) -> usize {
    match data {
        Data::None => 0,
        Data::ToDrive(bytes) => bytes.len(),
        Data::FromDrive(bytes) => bytes.len(),
    }
}

fn sent<'a>(data: &'a Data<'_>) -> &'a [u8] {
    if let Data::ToDrive(bytes) = data { bytes } else { &[] }
}

impl<F: Fn(&Command, usize, &[u8]) -> bool + Send + Sync> Transport for Tap<F> {
    fn submit(&self, queue: Queue, command: &Command, data: Data<'_>) -> Result<Completion, Error> {
        if queue == Queue::Io && !self.1(command, bytes(&data), sent(&data)) {
            return Err(Error::Disconnected);
        }
        self.0.transport().submit(queue, command, data)
    }

    fn submit_with_metadata(
        &self,
        command: &Command,
        data: Data<'_>,
        metadata: Data<'_>,
    ) -> Result<Completion, Error> {
        if !self.1(command, bytes(&data) + bytes(&metadata), sent(&data)) {
            return Err(Error::Disconnected);
        }
        self.0.transport().submit_with_metadata(command, data, metadata)
    }

    fn max_transfer(&self) -> usize {
        self.2
    }
}
