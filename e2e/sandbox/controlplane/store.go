package controlplane

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
)

// mostOperations is etcd's limit for one transaction.
const mostOperations = 128

// Record is an object as the API server stores it, under a key such as /registry/pods/NAMESPACE/NAME.
type Record struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// Store writes straight to etcd, many times faster than the API server would.
// Nothing is defaulted, validated or admitted.
func (c *ControlPlane) Store(ctx context.Context, records []Record) error {
	identity, err := c.NodeTLS()
	if err != nil {
		return err
	}
	config := &tls.Config{Certificates: identity.Certificates, RootCAs: identity.ClientCAs, MinVersion: tls.VersionTLS12}
	etcd := &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	defer etcd.CloseIdleConnections()
	for batch := range slices.Chunk(records, mostOperations) {
		if err := c.transact(ctx, etcd, batch); err != nil {
			return fmt.Errorf("writing to etcd: %w", err)
		}
	}
	return nil
}

func (c *ControlPlane) transact(ctx context.Context, etcd *http.Client, records []Record) error {
	var puts []map[string]Record
	for _, record := range records {
		puts = append(puts, map[string]Record{"requestPut": record})
	}
	body, err := json.Marshal(map[string][]map[string]Record{"success": puts})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+c.etcd.String()+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := etcd.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
