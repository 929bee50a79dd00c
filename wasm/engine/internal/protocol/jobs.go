package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/klauspost/compress/flate"

	"github.com/symdrop/symdrop/profile/symbolicate"
	"github.com/symdrop/symdrop/symtab/input"
)

// A jobRequest is the request that one engine writes and a helper engine answers.
type jobRequest struct {
	Op        string   `json:"op"`
	Files     []source `json:"files"`
	Part      int      `json:"part"`
	Addresses []string `json:"addresses"`
}

// delegate offers a job to the helpers. They can read only the files that the user gave, and no member of an archive.
func (s *Server) delegate(job symbolicate.Job) func(wait bool) ([]byte, bool) {
	if !s.hasHelpers {
		return nil
	}
	request := jobRequest{Op: "job", Part: job.Object, Addresses: make([]string, len(job.Addresses))}
	for _, f := range job.Files {
		own, isHosts := f.ReaderAt.(hostFile)
		if !isHosts || own.Supplied {
			return nil
		}
		request.Files = append(request.Files, own.source)
	}
	for i, address := range job.Addresses {
		request.Addresses[i] = strconv.FormatUint(address, 16)
	}
	var encoded bytes.Buffer
	if err := encode(&encoded, request); err != nil {
		return nil
	}
	return s.host.Offer(encoded.Bytes())
}

// runJob answers another engine's jobRequest. It keeps nothing of it.
func (s *Server) runJob(w io.Writer, r request) (err error) {
	job := symbolicate.Job{Object: r.Part, Addresses: make([]uint64, len(r.Addresses))}
	for _, f := range r.Files {
		job.Files = append(job.Files, s.open(f))
	}
	for i, address := range r.Addresses {
		if job.Addresses[i], err = strconv.ParseUint(address, 16, 64); err != nil {
			return err
		}
	}
	answer := job.Run()
	if answer == nil {
		return errors.New("the job is left to the engine that offered it")
	}
	_, err = w.Write(answer)
	return err
}

// inflate writes the content of a file that is one zlib stream, for another engine's InflateApart.
func (s *Server) inflate(w io.Writer, r request) error {
	const headerSize = 2
	if len(r.Files) != 1 || r.Files[0].Size < headerSize {
		return errors.New("the request names no zlib stream")
	}
	f := s.open(r.Files[0])
	_, err := io.Copy(w, flate.NewReader(bufio.NewReaderSize(io.NewSectionReader(f, headerSize, f.Size-headerSize), 256<<10)))
	return err
}

// A hostFile is a file's content with what the host said of it.
type hostFile struct {
	io.ReaderAt
	source
	server *Server
}

// InflateApart lets the DWARF reader leave a large section's inflating to another of the host's threads.
func (f hostFile) InflateApart(from, to int64) io.ReaderAt {
	if !f.server.hasHelpers || f.server.host.Inflate == nil {
		return nil
	}
	return f.server.host.Inflate(f.ID, from, to)
}

func (s *Server) open(f source) input.File {
	return input.File{Name: f.Name, Size: f.Size, ReaderAt: hostFile{s.cache.Open(s.host.Open(f.ID), f.Size), f, s}}
}
