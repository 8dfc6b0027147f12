use super::{Layout, Reader, Writer};
use crate::{History, PlaythroughId, Timestamp, error::Fault, model::HistoryRun};

impl Layout for History {
    fn write(&self, out: &mut Writer<'_>) -> Result<(), Fault> {
        out.raw(&self.playthrough.get().to_le_bytes());
        out.number(self.saved_at.unix_millis());
        out.number(self.order);
        out.byte(self.is_resolution);
        out.number(self.whole_from);
        out.play_time(self.unlisted_until);
        // Not under the limit on entries: a history grows by itself, and must never stop a save.
        out.number(self.runs.len() as u64);
        for run in &self.runs {
            out.raw(&run.id.to_le_bytes());
            out.number(run.depth);
            out.play_time(run.play_time);
        }
        Ok(())
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Fault> {
        let read_run = |input: &mut Reader<'_>| {
            Ok(HistoryRun {
                id: u64::from_le_bytes(input.array()?),
                depth: input.number()?,
                play_time: input.play_time()?,
            })
        };
        Ok(Self {
            playthrough: PlaythroughId::new(u128::from_le_bytes(input.array()?)),
            saved_at: Timestamp::from_unix_millis(input.number()?),
            order: input.number()?,
            is_resolution: input.flag()?,
            whole_from: input.number()?,
            unlisted_until: input.play_time()?,
            runs: {
                let count: u64 = input.number()?;
                Fault::unless(count <= History::MAX_STORED_RUNS, "it lists too many saves")?;
                (0..count)
                    .map(|_| read_run(input))
                    .collect::<Result<_, Fault>>()?
            },
        })
    }
}
