package luasyntax

// block is a scope of labels. A break is a jump to the implicit label at the end of a loop.
type block struct {
	parent          *block
	isLoop          bool
	outerLocalCount int
	labels          map[string]bool
	// pendingJumps holds the first jump to each label that is not defined yet.
	pendingJumps map[string]jump
}

type jump struct{ offset, localCount int }

func (p *parser) enterBlock(isLoop bool) {
	p.block = &block{parent: p.block, isLoop: isLoop, outerLocalCount: p.localCount}
}

func (p *parser) leaveBlock() {
	inner := p.block
	p.block, p.localCount = inner.parent, inner.outerLocalCount
	if inner.isLoop {
		delete(inner.pendingJumps, "break")
	}
	firstOffset := -1
	for label, j := range inner.pendingJumps {
		if p.block != nil {
			p.addJump(label, jump{j.offset, p.localCount})
		} else if firstOffset < 0 || j.offset < firstOffset {
			firstOffset = j.offset
		}
	}
	if firstOffset >= 0 {
		p.fail(firstOffset, "this break is outside a loop, or this goto has no visible label", "remove the statement, or add its loop or label")
	}
}

// maxJumpSteps bounds the number of jumps times the blocks that each leaves, and so the cost.
const maxJumpSteps = 1 << 19

func (p *parser) addJump(label string, j jump) {
	if p.jumpStepCount++; p.jumpStepCount > maxJumpSteps {
		p.fail(p.start, "the script has too many goto and break statements", "split the script")
		return
	}
	if _, isPending := p.block.pendingJumps[label]; isPending || p.block.labels[label] {
		return
	}
	if p.block.pendingJumps == nil {
		p.block.pendingJumps = map[string]jump{}
	}
	p.block.pendingJumps[label] = j
}

func (p *parser) parseLabel(opener token) {
	label, b := p.expectName(), p.block
	if p.expect("::"); b.labels[label] {
		p.fail(opener.start, "this label is already defined in the block", "rename it")
	}
	if b.labels == nil {
		b.labels = map[string]bool{}
	}
	b.labels[label] = true
	for p.kind == ";" || p.kind == "::" {
		p.parseStatement()
	}
	// At the end of a block, its locals are out of scope.
	if j, isPending := b.pendingJumps[label]; isPending && j.localCount < p.localCount && !p.isAtBlockEnd() {
		p.fail(j.offset, "this goto jumps into the scope of a local variable", "declare the variable before the goto, or in a do block")
	}
	delete(b.pendingJumps, label)
}
