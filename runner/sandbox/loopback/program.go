//go:build linux

package loopback

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// call is a system call's number and its arguments.
type call [4]uint32

// Where the program's parts lie in its file, which is mapped whole at base.
const (
	base      = 0x400000
	codeAt    = 0x100
	messageAt = 0x200
	dataAt    = 0x260
	rightsAt  = 0x280
	addressAt = 0x300
)

// program returns an executable that makes a TCP socket and sends it to the
// datagram socket at inbox. Its descriptors 3 and 4 must be the first free ones.
//
// It is put together here since an image need hold nothing but a shell, which
// cannot make sockets. ork's own binary may need libraries that the image lacks,
// and would raise the box's peak of memory.
func program(inbox string) ([]byte, error) {
	const tcp, local = 3, 4
	calls := []call{
		{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, 0},
		{unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_DGRAM, 0},
		{unix.SYS_SENDMSG, local, base + messageAt, 0},
		{unix.SYS_EXIT, 0, 0, 0},
	}
	rights := unix.UnixRights(tcp)
	address := slices.Concat([]byte{unix.AF_UNIX, 0}, []byte(inbox), []byte{0})
	message := struct{ Name, NameSize, Data, DataCount, Control, ControlSize, Flags uint64 }{ // struct msghdr
		Name: base + addressAt, NameSize: uint64(len(address)), Data: base + dataAt, DataCount: 1,
		Control: base + rightsAt, ControlSize: uint64(len(rights)),
	}

	var machine elf.Machine
	var encode func([]byte, call) []byte
	switch runtime.GOARCH {
	case "amd64":
		machine, encode = elf.EM_X86_64, amd64
	case "arm64":
		machine, encode = elf.EM_AARCH64, arm64
	case "riscv64":
		machine, encode = elf.EM_RISCV, riscv64
	default:
		return nil, fmt.Errorf("ork cannot serve a box's loopback on %s", runtime.GOARCH)
	}
	var code []byte
	for _, c := range calls {
		code = encode(code, c)
	}

	file := make([]byte, addressAt+len(address))
	copy(file[codeAt:], code)
	// A struct iovec of any one byte, since emulators drop an empty message.
	binary.LittleEndian.PutUint64(file[dataAt:], base)
	binary.LittleEndian.PutUint64(file[dataAt+8:], 1)
	copy(file[rightsAt:], rights)
	copy(file[addressAt:], address)
	if _, err := binary.Encode(file[messageAt:], binary.LittleEndian, message); err != nil {
		return nil, err
	}
	_, err := binary.Encode(file, binary.LittleEndian, header(machine, uint64(len(file))))
	return file, err
}

type headers struct {
	elf.Header64
	Segment elf.Prog64
}

func header(machine elf.Machine, size uint64) headers {
	const headerSize, segmentSize, largestPage = 64, 56, 64 << 10
	return headers{
		elf.Header64{
			Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT), Entry: base + codeAt,
			Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: largestPage},
	}
}

// Each of these appends code that loads a call's registers and makes it.

func amd64(code []byte, c call) []byte {
	for i, mov := range []byte{0xb8, 0xbf, 0xbe, 0xba} { // to eax, edi, esi, edx
		code = binary.LittleEndian.AppendUint32(append(code, mov), c[i])
	}
	return append(code, 0x0f, 0x05) // syscall
}

func arm64(code []byte, c call) []byte {
	const movz, movkHigh, svc = 0xd2800000, 0xf2a00000, 0xd4000001
	for i, x := range []uint32{8, 0, 1, 2} {
		code = binary.LittleEndian.AppendUint32(code, movz|c[i]&0xffff<<5|x)
		code = binary.LittleEndian.AppendUint32(code, movkHigh|c[i]>>16<<5|x)
	}
	return binary.LittleEndian.AppendUint32(code, svc)
}

func riscv64(code []byte, c call) []byte {
	const lui, addi, ecall = 0x37, 0x13, 0x73
	for i, x := range []uint32{17, 10, 11, 12} { // a7, a0, a1, a2
		code = binary.LittleEndian.AppendUint32(code, lui|(c[i]+0x800)&^0xfff|x<<7) // addi's number is signed
		code = binary.LittleEndian.AppendUint32(code, addi|c[i]<<20|x<<15|x<<7)
	}
	return binary.LittleEndian.AppendUint32(code, ecall)
}
