package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func (l *lab) compareDoor() {
	s, h := l.serveDocs(l.newHome("pages").writePages("docs", 10, usualPage)), l.newHome("door")
	address := freeAddress()
	bare := h.start(address, l.built("bare"), address, s.url+pathCompass)

	compass := request{url: s.url + pathCompass}.send()
	h.write("www"+pathCompass, string(compass))
	resp := must(http.Head(s.url + pathCompass))
	resp.Body.Close()
	var headers strings.Builder
	for name, values := range resp.Header {
		if name != "Date" && name != "Content-Length" && name != "Content-Type" {
			fmt.Fprintf(&headers, "add_header %s '%s';\n", name, strings.Join(values, ", "))
		}
	}
	address = freeAddress()
	user := ""
	if os.Geteuid() == 0 {
		user = "user root root; " // the default group does not exist everywhere
	}
	h.write("nginx.conf", user+fmt.Sprintf(`daemon off; pid nginx.pid; worker_processes %d; events {}
http {
	access_log off; etag off; keepalive_requests 1000000; open_file_cache max=10; default_type application/json;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server { listen %s; root www; %s }
}`, runtime.NumCPU(), address, &headers))
	nginx := h.start(address, "nginx", "-p", h.dir, "-c", "nginx.conf", "-e", "stderr")

	var samples []sample
	for _, contender := range []*server{s, bare, nginx} {
		r := request{url: contender.url + pathCompass}
		if !bytes.Equal(r.send(), compass) {
			failf("%s sends other bytes than foyer", r.url)
		}
		samples = append(samples, h.rate(r))
	}
	rates := interleave(l.rounds, samples...)
	l.compare("the compass, a public door", perSecond, rates[0], "bare `net/http`", rates[1], 0.85)
	l.compare("", perSecond, rates[0], "nginx", rates[2], 0)
}

func (l *lab) compareProfiles() {
	is, h := l.newIssuer(0), l.newHome("profiles")
	few, many := l.newSite(is, shape{profiles: 10}), l.newSite(is, shape{profiles: 10, others: 9990})
	ours, address := few.profiles(), freeAddress()
	list := ours.send()
	node := h.start(address, "node", filepath.Join(l.tools, "profiles.ts"), port(address), is.url, few.origin+"/asp/v1", h.write("list.json", string(list)))
	theirs := request{url: node.url + pathProfiles, token: ours.token}
	if !bytes.Equal(theirs.send(), list) || bytes.Count(many.profiles().send(), []byte("Profile ")) != 10 {
		failf("the servers do not give the same ten profiles")
	}
	rates := interleave(l.rounds, h.rate(ours), h.rate(theirs), h.rate(many.profiles()))
	l.compare("ten profiles, with a token", perSecond, rates[0], "Node with `jose`", rates[1], 2)
	l.compare("ten profiles out of 10,000", perSecond, rates[2], "foyer with ten in all", rates[0], 0.5)
}
