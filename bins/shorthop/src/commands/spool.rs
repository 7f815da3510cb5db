//! Output that does not wait for its reader, so that a pager holds no snapshot of the database.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TrySendError};

use tokio::sync::oneshot;

const PIECE_BYTES: usize = 64 << 10;
const PIECES_IN_MEMORY: usize = 16;
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Keeps what the reader is not ready for in memory, then in a temporary file, and only then waits.
pub(super) struct Spool {
    order: Sender<Piece>,
    memory: SyncSender<Vec<u8>>,
    file: Option<Arc<File>>,
    file_bytes: u64,
    max_file_bytes: u64,
}

/// The thread that empties a [`Spool`].
pub(super) struct Copier(oneshot::Receiver<io::Result<()>>);

enum Piece {
    InMemory,
    InFile { file: Arc<File>, offset: u64, length: usize },
}

impl Spool {
    pub(super) fn before(out: impl Write + Send + 'static) -> io::Result<(Self, Copier)> {
        let ((order, pieces), (report, result)) = (mpsc::channel(), oneshot::channel());
        let (memory, in_memory) = mpsc::sync_channel(PIECES_IN_MEMORY);
        std::thread::Builder::new().spawn(move || report.send(copy(pieces, in_memory, out)))?;
        let spool =
            Self { order, memory, file: None, file_bytes: 0, max_file_bytes: MAX_FILE_BYTES };
        Ok((spool, Copier(result)))
    }

    /// `None` if the file is at its limit, or its disk is.
    fn store(&mut self, bytes: &[u8]) -> Option<Piece> {
        let (offset, length) = (self.file_bytes, bytes.len());
        if offset + length as u64 > self.max_file_bytes {
            return None;
        }
        let file = self.file.clone().or_else(|| tempfile::tempfile().ok().map(Arc::new))?;
        self.file.insert(Arc::clone(&file)).write_all_at(bytes, offset).ok()?;
        self.file_bytes += length as u64;
        Some(Piece::InFile { file, offset, length })
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(PIECE_BYTES)];
        let piece = match self.memory.try_send(bytes.to_vec()) {
            Ok(()) => Some(Piece::InMemory),
            Err(TrySendError::Full(bytes)) => self
                .store(&bytes)
                .or_else(|| self.memory.send(bytes).ok().map(|()| Piece::InMemory)),
            Err(TrySendError::Disconnected(_)) => None,
        };
        let sent = piece.and_then(|piece| self.order.send(piece).ok());
        sent.map(|()| bytes.len()).ok_or_else(|| io::Error::other("the output has ended"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Copier {
    /// Waits until the spool is dropped and all of it is written.
    pub(super) async fn finish(self) -> io::Result<()> {
        self.0.await.map_err(io::Error::other)?
    }
}

fn copy(pieces: Receiver<Piece>, memory: Receiver<Vec<u8>>, mut out: impl Write) -> io::Result<()> {
    for piece in pieces {
        out.write_all(&match piece {
            Piece::InMemory => memory.recv().map_err(io::Error::other)?,
            Piece::InFile { file, offset, length } => {
                let mut bytes = vec![0; length];
                file.read_exact_at(&mut bytes, offset)?;
                bytes
            }
        })?;
    }
    out.flush()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[tokio::test]
    async fn bytes_keep_their_order_through_memory_the_file_and_beyond_its_limit() {
        let bytes: Vec<u8> = (0..1_500_000_u32).flat_map(u32::to_le_bytes).collect();
        let (mut reader, writer) = io::pipe().unwrap();
        let (mut spool, copier) = Spool::before(writer).unwrap();
        spool.max_file_bytes = 32 * PIECE_BYTES as u64;
        // Nobody is reading yet.
        let (first, rest) = bytes.split_at((32 + PIECES_IN_MEMORY) * PIECE_BYTES);
        spool.write_all(first).unwrap();

        let reading = std::thread::spawn(move || {
            let mut read = Vec::new();
            reader.read_to_end(&mut read).map(|_| read)
        });
        spool.write_all(rest).unwrap();
        assert!((1..=spool.max_file_bytes).contains(&spool.file_bytes));
        drop(spool);
        copier.finish().await.unwrap();
        assert!(reading.join().unwrap().unwrap() == bytes);
    }
}
