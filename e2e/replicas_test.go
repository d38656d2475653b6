//go:build e2e

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/issuertest"
)

const replicaConfig = `  key_refresh: 4s
id: %s
signing_keys: [%s]
docs: docs
profiles:
  - id: prod
    display_name: Production
    for: {groups: engineering}
    provider: {base_url: "https://gateway.acme.example", wire_api: chat, auth: {env_var: KEY}}
    credentials: {KEY: {env: GATEWAY_KEY}}
  - id: docs
    display_name: Docs
    for: everyone
    mcp_servers: [{name: rooms, url: "https://agents.acme.example/v1/mcp/rooms", auth: {env_var: TOKEN}}]
    credentials: {TOKEN: {signed: {}}}
rooms:
  - {id: handbook, docs: handbook, for: {groups: engineering}}
`

const searchRollback = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"rollback"}}}`

// A crowd holds the access tokens that the load uses.
type crowd struct{ engineer, seller, engineerRooms string }

func (r *rig) newCrowd() *crowd {
	return &crowd{r.signIn("engineering", "/asp/v1").AccessToken, r.signIn("sales", "/asp/v1").AccessToken, r.signIn("engineering", "/v1/mcp/rooms").AccessToken}
}

// visit sends one request of each kind, and has check judge the replies.
func (r *rig) visit(c *crowd, check func(reply, status, part string)) {
	profiles, rooms := r.origin+"/asp/v1/profiles", r.origin+"/v1/mcp/rooms"
	check(r.send(r.origin+"/public/discovery", "", ""), "200", r.origin+"/public/discovery")
	check(r.send(r.origin+"/v1/mcp/canon", "", searchRollback), "200", "doc/releases")
	check(r.send(profiles, c.engineer, ""), "200", `"default":"prod"`)
	check(r.send(profiles, c.seller, ""), "200", `"default":"docs"`)
	check(r.send(profiles, c.engineerRooms, ""), "401", "another audience")
	check(r.credential("prod", c.engineer), "200", "made-up-key")
	check(r.credential("prod", c.seller), "403", "no such profile")
	check(r.send(rooms, c.engineerRooms, searchRollback), "200", "handbook/deploy")
	for token, want := range map[string]string{c.engineer: "handbook/deploy", c.seller: `"results":[]`} {
		signed := r.credential("docs", token)
		check(signed, "200", `"env":"TOKEN"`)
		if value := stringField(signed, "value"); value != "" {
			check(r.send(rooms, value, searchRollback), "200", want)
		}
	}
}

// proxyTo puts nginx, configured as deploy/nginx.conf says, at the origin.
func (r *rig) proxyTo(replicas []string) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	r.t.Cleanup(donor.Close)
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	r.must(err)
	r.write("tls/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.write("tls/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	r.client.Transport = donor.Client().Transport
	conf, err := os.ReadFile("../deploy/nginx.conf")
	r.must(err)
	front := strings.TrimPrefix(r.origin, "https://")
	runNginx(r.t, front, strings.NewReplacer(
		"listen 443", "listen "+front, "/etc/ssl/foyer", filepath.Join(r.dir, "tls"),
		"127.0.0.1:8081", replicas[0], "127.0.0.1:8082", replicas[1], "127.0.0.1:8083", replicas[2],
	).Replace(string(conf)))
}

func TestThreeReplicasRideOutAMinuteOfChange(t *testing.T) {
	t.Parallel()
	r := newRig(t, "jwt")
	r.origin = strings.Replace(r.origin, "http:", "https:", 1)
	r.write("docs/releases.md", "# Releases\n\nA rollback is quick.\n")
	r.write("handbook/deploy.md", "# Deploy\n\nA rollback needs two people.\n")
	r.write("old.pem", issuertest.NewPEM(t))
	r.write("new.pem", issuertest.NewPEM(t))
	r.configure(fmt.Sprintf(replicaConfig, "first", "old.pem"))
	var addrs []string
	var replicas []*exec.Cmd
	for range 3 {
		addr := freeAddress(t)
		addrs, replicas = append(addrs, addr), append(replicas, r.start(addr, foyerPath(), "serve", "--listen", addr))
	}
	r.proxyTo(addrs)

	var people atomic.Pointer[crowd]
	oldKey, newKey := issuertest.NewKey(t), issuertest.NewKey(t)
	publish := func(firstID string) {
		r.must(r.provider.Process.Signal(syscall.SIGHUP))
		r.await(firstID, func() string { return stringField(r.send(r.issuer+"/jwks", "", ""), "kid") })
	}
	r.setProviderKeys(oldKey)
	publish(oldKey.KeyID)
	first := r.newCrowd()
	people.Store(first)
	firstSigned := stringField(r.credential("docs", first.engineer), "value")
	reload := func(id, keys string) {
		r.configure(fmt.Sprintf(replicaConfig, id, keys))
		for i, replica := range replicas {
			r.must(replica.Process.Signal(syscall.SIGHUP))
			r.await(`"id":"`+id+`"`, func() string { return r.send("http://"+addrs[i]+"/asp/v1/profiles", people.Load().seller, "") })
		}
	}

	var sent, wrong atomic.Int64
	var stop atomic.Bool
	var load sync.WaitGroup
	defer load.Wait()
	defer stop.Store(true)
	for range 4 {
		load.Go(func() {
			for !stop.Load() {
				r.visit(people.Load(), func(reply, status, part string) {
					sent.Add(1)
					if (!strings.HasPrefix(reply, status+" ") || !strings.Contains(reply, part)) && wrong.Add(1) <= 10 {
						t.Errorf("want %s with %s, got %s", status, part, reply)
					}
				})
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	start := time.Now()
	at := func(second time.Duration) { time.Sleep(time.Until(start.Add(second * time.Second))) }

	at(5)
	reload("second", "old.pem, new.pem")
	at(10)
	reload("third", "new.pem, old.pem")
	r.expect(r.send(r.origin+"/v1/mcp/rooms", firstSigned, searchRollback), "200 ")
	at(15)
	r.setProviderKeys(newKey, oldKey)
	publish(newKey.KeyID)
	people.Store(r.newCrowd())
	unseen := r.newCrowd()
	at(22)
	r.must(replicas[2].Process.Kill())
	replicas = replicas[:2]
	at(28)
	r.must(r.provider.Process.Kill())
	at(33)
	people.Store(unseen)
	reload("fourth", "new.pem")
	r.expect(r.send(r.origin+"/v1/mcp/rooms", firstSigned, searchRollback), "401 ")
	r.expect(r.send(r.origin+"/asp/v1/profiles", first.engineer, ""), "200 ")
	at(38)
	r.setProviderKeys(newKey)
	r.startProvider()
	people.Store(r.newCrowd())
	at(60)
	for _, addr := range addrs[:2] {
		r.expect(r.send("http://"+addr+"/asp/v1/profiles", first.engineer, ""), "401 ", "not signed by a known key")
	}
	stop.Store(true)
	load.Wait()
	t.Logf("%d requests, %d wrong or failed", sent.Load(), wrong.Load())
	if sent.Load() < 1000 {
		t.Error("the load was too light to show anything")
	}
}
