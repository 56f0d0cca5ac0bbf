package cli

import (
	"fmt"
	"slices"

	"deskhand/server/control"
)

// listedOperations is how many of a group are named. The rest are counted.
const listedOperations = 10

// printUndoPlan words a dry run. The operations share one plan, so each file is in it once.
func printUndoPlan(line lineWriter, request control.UndoRequest, operations []control.Undone, most int) {
	if len(operations) == 0 {
		line("There is nothing to undo.")
		return
	}
	for _, operation := range operations[:min(len(operations), listedOperations)] {
		line("%s  %s", operation.OperationID, operation.Summary)
	}
	if len(operations) > listedOperations {
		line("and %d more, which -o json lists", len(operations)-listedOperations)
	}
	printFiles(line, filesOf(operations), most)
	printWarnings(line, operations)
	if isRefused(request, operations) {
		line("The undo will change nothing: %s.", operations[0].Error.Message)
		return
	}
	line("The undo will %s.", control.OutcomeOf(operations))
	if failures := countFailures(operations); failures > 0 {
		line("%d of %d operations cannot be wholly undone.", failures, len(operations))
	}
}

// isRefused says that a dry run has failed as a whole. Of a group, the rest is still taken back.
func isRefused(request control.UndoRequest, operations []control.Undone) bool {
	return request.OperationID != "" && countFailures(operations) > 0
}

func filesOf(operations []control.Undone) (files []control.ChangedFile) {
	for _, operation := range operations {
		files = append(files, operation.Files...)
	}
	return files
}

func countFailures(operations []control.Undone) (failures int) {
	for _, operation := range operations {
		if operation.Error != nil {
			failures++
		}
	}
	return failures
}

// printWarnings prints each warning and hint once, after the operations that have it.
func printWarnings(line lineWriter, operations []control.Undone) {
	var warnings []string
	operationsWith := map[string][]string{}
	for _, operation := range operations {
		own := slices.Clone(operation.Warnings)
		if operation.Error != nil && operation.Error.Hint != "" {
			own = append(own, operation.Error.Hint)
		}
		for _, warning := range own {
			if operationsWith[warning] == nil {
				warnings = append(warnings, warning)
			}
			operationsWith[warning] = append(operationsWith[warning], operation.OperationID)
		}
	}
	for _, warning := range warnings {
		line("%s: %s", firstFew(operationsWith[warning]), warning)
	}
}

func (c *cli) showUndone(undone []control.Undone) error {
	if err := show(c, undone, func() { c.printUndone(undone) }); err != nil {
		return err
	}
	printWarnings(c.note, undone)
	if failures := countFailures(undone); failures > 0 {
		return fmt.Errorf("%d of %d operations could not be wholly undone", failures, len(undone))
	}
	return nil
}

// printUndone names the newest operations, and every one that has failed.
func (c *cli) printUndone(undone []control.Undone) {
	if len(undone) == 0 {
		c.say("There is nothing to undo.")
		return
	}
	rows := [][]string{{"OPERATION", "SUMMARY", "RESULT"}}
	hasNotes := len(undone[0].Warnings) > 0 // the first has those of the whole plan, such as a branch that stays
	var unlisted int
	for i, operation := range undone {
		if i >= listedOperations && operation.Error == nil {
			unlisted++
			continue
		}
		rows = append(rows, []string{operation.OperationID, operation.Summary, undoResult(operation, hasNotes)})
	}
	c.table(rows)
	if unlisted > 0 {
		c.say("and %d more", unlisted)
	}
	if id := undone[0].UndoID; id != "" {
		c.say("`deskhand undo %s` makes the changes again.", id)
	}
}

func undoResult(operation control.Undone, hasNotes bool) string {
	switch {
	case operation.Error != nil:
		return string(operation.Error.Code) + ": " + operation.Error.Message
	case operation.UndoID == "":
		return "nothing was changed"
	case len(operation.Warnings) > 0: // some or all of it may be left
		return "see the warning"
	case hasNotes:
		return "undone by " + operation.UndoID + ", except as warned"
	}
	return "undone by " + operation.UndoID
}
