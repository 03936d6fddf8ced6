// Package notify tells Slack, Teams, PagerDuty, webhooks and Flux what has
// happened to a Stack. What is news is decided before it gets here.
package notify

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
	"plumbline.dev/plumbline/internal/pko"
)

// EventReceiverUnusable is on a policy that names a receiver which it cannot use.
const EventReceiverUnusable = "ReceiverUnusable"

// These label values cannot be the name of a receiver.
const (
	fluxQueue    = "(flux)"
	unknownQueue = "(unknown)"
)

var encoders = map[Type]func(Receiver, Message) any{
	Slack:     slackBody,
	Teams:     teamsBody,
	PagerDuty: pagerDutyBody,
	Webhook:   func(_ Receiver, m Message) any { return m },
}

// Notifier turns news into messages for the receivers that a policy names.
type Notifier struct {
	// Receivers returns the Secret's data as it is now. It must not block.
	Receivers func() Receivers
	// FluxAddress is that of Flux's notification-controller, if it is to be told.
	FluxAddress string
	// Cluster names this cluster in messages.
	Cluster  string
	Outbox   *Outbox
	Recorder events.EventRecorder
	Clock    clock.PassiveClock
}

// Announce queues the messages for one piece of news, and returns at once.
func (n *Notifier) Announce(stack *pko.Stack, governing *v1alpha1.DriftPolicy, news fleet.Announcement) {
	if news.Recovered && governing != nil {
		n.resolveFailure(stack, governing, news)
	}
	if news.Event == "" {
		return
	}
	message := newMessage(n.Cluster, stack, governing, news, n.Clock.Now())
	if n.FluxAddress != "" {
		n.Outbox.add(fluxQueue, message, target{url: n.FluxAddress, throttlesDuplicates: true},
			fluxEvent(message, governing, news))
	}
	if governing == nil {
		return
	}
	for _, name := range wanted(governing.Spec.Notify, news) {
		receiver, err := n.Receivers().Get(name)
		switch {
		case errors.Is(err, ErrUnknownReceiver):
			// Tenants choose these names, so they must not become label values.
			n.refuse(governing, name, unknownQueue, message, dropUnknown, err)
		case err != nil:
			n.refuse(governing, name, name, message, dropInvalid, err)
		case !receiver.Allows(stack.Namespace):
			n.refuse(governing, name, name, message, dropForbidden,
				errors.New("the receiver is not open to this namespace"))
		default:
			n.send(name, receiver, message)
		}
	}
}

// resolveFailure ends the alert that failing checks opened. Only PagerDuty has one to end.
func (n *Notifier) resolveFailure(stack *pko.Stack, governing *v1alpha1.DriftPolicy, recovery fleet.Announcement) {
	failure := recovery
	failure.Event, failure.Reason = v1alpha1.NotifyFailed, v1alpha1.EventDriftCheckFailed
	message := newMessage(n.Cluster, stack, governing, failure, n.Clock.Now())
	message.Event = v1alpha1.NotifyResolved
	for _, name := range wanted(governing.Spec.Notify, failure) {
		receiver, err := n.Receivers().Get(name)
		if err == nil && receiver.Type == PagerDuty && receiver.Allows(stack.Namespace) {
			n.send(name, receiver, message)
		}
	}
}

func (n *Notifier) send(name string, receiver Receiver, message Message) {
	n.Outbox.add(name, message, target{url: receiver.URL, headers: receiver.Headers},
		encoders[receiver.Type](receiver, message))
}

// refuse also tells the policy's owner, who cannot read the manager's log.
func (n *Notifier) refuse(
	policy *v1alpha1.DriftPolicy, name, queue string, message Message, reason string, cause error,
) {
	n.Outbox.drop(queue, message, reason, cause)
	n.Recorder.Eventf(policy, nil, corev1.EventTypeWarning, EventReceiverUnusable, "Notify "+name,
		"The receiver %q was not told: it is missing, invalid or not open to this namespace. "+
			"Ask whoever installed Plumbline to run plumbline doctor.", name)
}

// wanted names each receiver that some rule sends the news to, once.
func wanted(rules []v1alpha1.NotifyRule, news fleet.Announcement) []string {
	var names []string
	for _, rule := range rules {
		subscribed := len(rule.Events) == 0 || slices.Contains(rule.Events, news.Event)
		// A failed check has no severity: it could be hiding anything.
		severe := news.Severity == "" || news.Severity.Rank() >= rule.MinSeverity.Rank()
		if subscribed && severe && !slices.Contains(names, rule.Receiver) {
			names = append(names, rule.Receiver)
		}
	}
	return names
}

// CheckStarted is not news.
func (*Notifier) CheckStarted(*v1alpha1.DriftCheck) {}

// CheckEnded is not news.
func (*Notifier) CheckEnded(*v1alpha1.DriftCheck) {}

// StackGone is not news.
func (*Notifier) StackGone(types.NamespacedName) {}
