package notify

import "plumbline.dev/plumbline/api/v1alpha1"

// The parts of an Adaptive Card that a message uses.
type (
	teamsMessage struct {
		Type        string            `json:"type"`
		Attachments []teamsAttachment `json:"attachments"`
	}
	teamsAttachment struct {
		ContentType string `json:"contentType"`
		Content     card   `json:"content"`
	}
	card struct {
		Type    string       `json:"type"`
		Version string       `json:"version"`
		Body    []richText   `json:"body"`
		Actions []cardAction `json:"actions,omitempty"`
	}
	richText struct {
		Type    string    `json:"type"`
		Inlines []textRun `json:"inlines"`
	}
	textRun struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		Weight   string `json:"weight,omitempty"`
		Color    string `json:"color,omitempty"`
		FontType string `json:"fontType,omitempty"`
		IsSubtle bool   `json:"isSubtle,omitempty"`
	}
	cardAction struct {
		Type  string `json:"type"`
		Title string `json:"title"`
		URL   string `json:"url"`
	}
)

// teamsBody is a card for a Workflows webhook. It is made of TextRuns, which
// unlike TextBlocks are not Markdown, and it has no mention entities.
func teamsBody(_ Receiver, m Message) any {
	color := "Warning"
	switch {
	case m.Event == v1alpha1.NotifyResolved:
		color = "Good"
	case m.Severity == v1alpha1.SeverityHigh:
		color = "Attention"
	}
	runs := []textRun{{Text: m.headline(), Weight: "Bolder", Color: color}, {Text: m.safeSummary()}}
	for _, line := range m.findingLines() {
		runs = append(runs, textRun{Text: line})
	}
	runs = append(runs, textRun{Text: m.Command, FontType: "Monospace"}, textRun{Text: m.origin(), IsSubtle: true})

	content := card{Type: "AdaptiveCard", Version: "1.4"}
	for _, run := range runs {
		run.Type = "TextRun"
		content.Body = append(content.Body, richText{Type: "RichTextBlock", Inlines: []textRun{run}})
	}
	if m.Permalink != "" {
		content.Actions = []cardAction{{Type: "Action.OpenUrl", Title: "Open the run", URL: m.Permalink}}
	}
	return teamsMessage{
		Type: "message", Attachments: []teamsAttachment{{"application/vnd.microsoft.card.adaptive", content}},
	}
}
