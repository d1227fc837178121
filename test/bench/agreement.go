package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
)

// witnesses are never timed. They show that rules which the timed reviews pass do run on every server.
func witnesses() []review {
	stack, workspace := stackCreate().body, recorded("workspace-operator-creates")
	return []review{
		{name: "reference to a file", deniedBy: "secret-ref", body: edit(stack, `"type":"Literal"`, `"type":"FS"`)},
		{name: "template that destroys", deniedBy: "stack-destroy",
			body: edit(recorded("stack-create"), `"programRef":{`, `"updateTemplate":{"spec":{"type":"destroy"}},"programRef":{`)},
		{name: "forced replacement", deniedBy: "protect-bypass", body: edit(recorded("stack-create"), `"AWS_REGION":`, `"PULUMI_OPTION_REPLACE":`)},
		{name: "old field", body: edit(stack, `"programRef":{`, `"accessTokenSecret":"pulumi","programRef":{`)},
		{name: "Program of another namespace", deniedBy: "cross-namespace-ref", body: edit(workspace, "/programs/team-a/", "/programs/team-b/")},
		{name: "bad label", deniedBy: "protect-label", body: edit(recorded("deployment-update"),
			`"generation":2,`, `"generation":2,"labels":{"pulwark.dev/protect":"yes"},`)},
		{name: "password in a Program", deniedBy: "plaintext-secret", body: edit(programCreate(10).body, "https://service-5.", "https://app:made-up@service-5.")},
	}
}

// agree checks that a peer finds what Pulwark finds, rule for rule and word for word.
// Pulwark's lines go on with the field and the fix.
func agree(ctx context.Context, pulwark, peer *server, reviews ...review) error {
	for _, r := range reviews {
		ours, err := findings(ctx, pulwark, r)
		if err != nil {
			return err
		}
		theirs, err := findings(ctx, peer, r)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(ours, theirs, strings.HasPrefix) {
			return fmt.Errorf("%s: Pulwark finds %q, but %s finds %q", r.name, ours, peer.name, theirs)
		}
	}
	return nil
}

func findings(ctx context.Context, s *server, r review) ([]string, error) {
	text, err := s.ask(ctx, r)
	if err != nil {
		return nil, err
	}
	var answer struct{ Response admissionv1.AdmissionResponse }
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, fmt.Errorf("%s, %s: %w", s.name, r.name, err)
	}
	lines := answer.Response.Warnings
	if !answer.Response.Allowed && answer.Response.Result != nil {
		lines = append(lines, strings.Split(answer.Response.Result.Message, "\n")...)
	}
	slices.Sort(lines)
	return lines, nil
}
