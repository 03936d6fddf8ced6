package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/internal/notify"
)

const receiverName = "pager"

// message is what the soak reads of a notification.
type message struct {
	ID    string
	Title string
}

type owed struct{ Message message }

// startReceiver serves a webhook receiver that turns away every fourth request.
func (s *soak) startReceiver() *httptest.Server {
	l := s.ledger
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var got message
		err := json.NewDecoder(request.Body).Decode(&got)
		l.locked(func() {
			if requests++; err != nil || requests%4 == 0 {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			l.received[got.ID] = true
		})
	}))
	s.create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: notify.DefaultSecret},
		StringData: map[string]string{receiverName: "type: webhook\nurl: " + server.URL},
	})
	return server
}

// enterMailbox judges each message when it stops being owed.
func (l *ledger) enterMailbox(stored *corev1.ConfigMap, deleted bool) {
	var box struct{ Owed []owed }
	if !deleted {
		if err := json.Unmarshal([]byte(stored.Data["notifications.json"]), &box); err != nil {
			l.violate(told, "the ConfigMap %s does not parse: %v", stored.Name, err)
		}
	}
	for _, was := range l.owed[stored.Name] {
		switch {
		case slices.ContainsFunc(box.Owed, func(o owed) bool { return o.Message.ID == was.Message.ID }):
		case l.received[was.Message.ID]:
			l.work[messagesTold]++
		default:
			// The manager gives up after a day of real time, which no soak lasts.
			l.violate(told, "%q is no longer owed, and the receiver never took it", was.Message.Title)
		}
	}
	l.owed[stored.Name] = box.Owed
}

func (l *ledger) stillOwed() *violation {
	for _, waiting := range l.owed {
		if len(waiting) > 0 {
			return violated(told, "%q is still owed", waiting[0].Message.Title)
		}
	}
	return nil
}
