package notify

import (
	"strings"

	"github.com/slack-go/slack"

	"plumbline.dev/plumbline/internal/text"
)

const slackTextLimit = 3000

// Slack reads mentions and links between < and >, so escaped text can have neither.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackBody is a message for an incoming webhook. Only text of our own is markup.
func slackBody(_ Receiver, m Message) any {
	escape := func(s string) string { return text.Cut(slackEscaper.Replace(s), slackTextLimit) }
	plain := func(s string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, escape(s), false, false)
	}
	markup := func(s string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.MarkdownType, s, false, true)
	}

	blocks := []slack.Block{slack.NewSectionBlock(markup("*"+escape(m.headline())+"*"), nil, nil)}
	for _, paragraph := range []string{m.safeSummary(), strings.Join(m.findingLines(), "\n")} {
		if paragraph != "" {
			blocks = append(blocks, slack.NewSectionBlock(plain(paragraph), nil, nil))
		}
	}
	next := "`" + escape(m.Command) + "`"
	if m.Permalink != "" {
		next += "\n<" + escape(strings.ReplaceAll(m.Permalink, "|", "%7C")) + ">"
	}
	blocks = append(blocks, slack.NewSectionBlock(markup(next), nil, nil), slack.NewContextBlock("", plain(m.origin())))

	return struct {
		// Text is what a phone's notification shows.
		Text   string        `json:"text"`
		Blocks []slack.Block `json:"blocks"`
	}{escape(m.headline()), blocks}
}
