// Bare repeats one response with net/http alone: bare ADDRESS URL
package main

import (
	"io"
	"log"
	"maps"
	"net/http"
	"os"
)

func main() {
	client := http.Client{Transport: &http.Transport{DisableCompression: true}}
	resp, err := client.Get(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		log.Fatal(err)
	}
	resp.Body.Close()
	resp.Header.Del("Date")
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), resp.Header)
		w.Write(body)
	})))
}
