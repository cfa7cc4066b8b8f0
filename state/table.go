package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"

	bolt "go.etcd.io/bbolt"
)

// Tx is a transaction. Its first failure is kept and undoes the whole of it, so
// the methods of a Table return no errors.
type Tx struct {
	bolt *bolt.Tx // nil for a file that does not exist yet
	err  error
}

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Table names a set of records of one type. A record is stored as a CRC-32 and
// then JSON, since bbolt does not notice a changed byte in a value.
type Table[T any] string

// Get reads a record.
func (t Table[T]) Get(tx *Tx, key string) (record T, found bool) {
	b := t.bucket(tx)
	if b == nil {
		return record, false
	}
	data := b.Get([]byte(key))
	if data == nil {
		return record, false
	}
	return t.decode(tx, key, data)
}

// Put writes a record.
func (t Table[T]) Put(tx *Tx, key string, record T) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	tx.fail(encoder.Encode(record))
	t.put(tx, key, data.Bytes())
}

// Delete removes a record, if it is there.
func (t Table[T]) Delete(tx *Tx, key string) {
	if b := t.bucket(tx); b != nil {
		tx.fail(b.Delete([]byte(key)))
	}
}

// Next gives the table's next number, from 1. None is given twice.
func (t Table[T]) Next(tx *Tx) uint64 {
	b := t.writable(tx)
	if b == nil {
		return 0
	}
	n, err := b.NextSequence()
	tx.fail(err)
	return n
}

// Last gives the number that Next gave last.
func (t Table[T]) Last(tx *Tx) uint64 {
	if b := t.bucket(tx); b != nil {
		return b.Sequence()
	}
	return 0
}

// Numbered makes a key that sorts by number.
func Numbered(n uint64) string { return fmt.Sprintf("%012d", n) }

// Scan reads, in key order, the records whose keys start with prefix. The table
// must not be changed meanwhile.
func (t Table[T]) Scan(tx *Tx, prefix string) iter.Seq2[string, T] {
	return t.scan(tx, prefix, prefix)
}

// After reads the records with Numbered keys above n.
func (t Table[T]) After(tx *Tx, n uint64) iter.Seq2[string, T] {
	return t.scan(tx, "", Numbered(n+1))
}

// All lists the records whose keys start with prefix.
func (t Table[T]) All(tx *Tx, prefix string) []T {
	records := []T{}
	for _, record := range t.Scan(tx, prefix) {
		records = append(records, record)
	}
	return records
}

func (t Table[T]) scan(tx *Tx, prefix, from string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		b := t.bucket(tx)
		if b == nil {
			return
		}
		c := b.Cursor()
		for k, data := c.Seek([]byte(from)); k != nil && bytes.HasPrefix(k, []byte(prefix)); k, data = c.Next() {
			record, ok := t.decode(tx, string(k), data)
			if !ok || !yield(string(k), record) {
				return
			}
		}
	}
}

func (t Table[T]) decode(tx *Tx, key string, data []byte) (record T, ok bool) {
	if !intact(data) {
		tx.fail(fmt.Errorf("damaged: the record %q in %q fails its checksum", key, string(t)))
		return record, false
	}
	if err := json.Unmarshal(data[crc32.Size:], &record); err != nil {
		tx.fail(fmt.Errorf("damaged: the record %q in %q: %w", key, string(t), err))
		return record, false
	}
	return record, true
}

func (t Table[T]) bucket(tx *Tx) *bolt.Bucket {
	if tx.bolt == nil {
		return nil
	}
	return tx.bolt.Bucket([]byte(t))
}

func (t Table[T]) writable(tx *Tx) *bolt.Bucket {
	b, err := tx.bolt.CreateBucketIfNotExists([]byte(t))
	if tx.fail(err); b != nil {
		b.FillPercent = 0.9 // keys mostly come in order
	}
	return b
}

// Read is Get in a transaction of its own.
func (t Table[T]) Read(f *File, key string) (record T, found bool, err error) {
	err = f.View(func(tx *Tx) error {
		record, found = t.Get(tx, key)
		return nil
	})
	return record, found, err
}

// List is All in a transaction of its own.
func (t Table[T]) List(f *File, prefix string) (records []T, err error) {
	err = f.View(func(tx *Tx) error {
		records = t.All(tx, prefix)
		return nil
	})
	return records, err
}

// Write is Put in a transaction of its own.
func (t Table[T]) Write(f *File, key string, record T) error {
	return f.Update(func(tx *Tx) error {
		t.Put(tx, key, record)
		return nil
	})
}

// Remove is Delete in a transaction of its own.
func (t Table[T]) Remove(f *File, key string) error {
	return f.Update(func(tx *Tx) error {
		t.Delete(tx, key)
		return nil
	})
}

// Change reads a record, or its zero value, and writes it back as change leaves it.
func (t Table[T]) Change(f *File, key string, change func(*T)) (record T, err error) {
	err = f.Update(func(tx *Tx) error {
		record, _ = t.Get(tx, key)
		change(&record)
		t.Put(tx, key, record)
		return nil
	})
	return record, err
}

// put stores a value after its checksum.
func (t Table[T]) put(tx *Tx, key string, value []byte) {
	if b := t.writable(tx); b != nil {
		tx.fail(b.Put([]byte(key), append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(value)), value...)))
	}
}

func intact(data []byte) bool {
	return len(data) >= crc32.Size && binary.BigEndian.Uint32(data) == crc32.ChecksumIEEE(data[crc32.Size:])
}
