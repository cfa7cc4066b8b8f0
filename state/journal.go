package state

import (
	"fmt"
	"hash/crc32"
)

// The journal is the engine's: its keys and values mean nothing here. They are
// stored as they are, after a checksum.
const journal Table[struct{}] = "journal"

// ReadJournal reads a run's whole journal.
func (r *Run) ReadJournal() (map[string][]byte, error) {
	records := map[string][]byte{}
	return records, r.View(func(tx *Tx) error {
		if b := journal.bucket(tx); b != nil {
			tx.fail(b.ForEach(func(key, data []byte) error {
				if !intact(data) {
					return fmt.Errorf("damaged: the journal's record %q fails its checksum", key)
				}
				records[string(key)] = append([]byte(nil), data[crc32.Size:]...)
				return nil
			}))
		}
		return nil
	})
}

// Journal writes a record of a run's journal.
func Journal(tx *Tx, key string, value []byte) { journal.put(tx, key, value) }

// JournalRecord reads one record of a run's journal.
func JournalRecord(tx *Tx, key string) (value []byte, found bool) {
	if b := journal.bucket(tx); b != nil {
		if data := b.Get([]byte(key)); intact(data) {
			return append([]byte(nil), data[crc32.Size:]...), true
		}
	}
	return nil, false
}
