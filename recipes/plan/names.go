package plan

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var (
	dataName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_][a-z0-9_-]*)*$`)
)

// IsDataName reports whether a data set can be shown in DataDir by this name.
func IsDataName(name string) bool { return dataName.MatchString(name) }

// ParseHost reads HOST or HOST:PORT, and writes it in the one way by which goals,
// offers and requests are compared: in lower case, and without the port 443.
func ParseHost(text string) (string, bool) {
	const https = "443"
	text = strings.ToLower(text)
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name, port, err = net.SplitHostPort(text + ":" + https)
	}
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil || number == 0 {
		return "", false
	}
	if ip, err := netip.ParseAddr(name); err == nil && ip.Zone() == "" {
		name = ip.String()
	} else if len(name) > 253 || !hostName.MatchString(name) {
		return "", false
	}
	return strings.TrimSuffix(net.JoinHostPort(name, strconv.FormatUint(number, 10)), ":"+https), true
}
