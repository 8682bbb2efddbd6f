"""A scripted board whose readings are fed to a table."""

from scripted_board import ScriptedBoard, moves_of

from piecetrack import Journal, Table


class ScriptedTable(ScriptedBoard):
    """A scripted board with a `table` that has been fed up to `now`. `announced` has its events."""

    def __init__(self, sensor, *, folder=None, **options):
        super().__init__(sensor, **options)
        self.announced = []
        self.folder = folder
        self.journal = Journal(folder, self.setup) if folder else None
        self._table = self.journal.table if folder else Table(self.setup)
        self._fed = 0
        self._offset = 0

    @property
    def table(self):
        table = self._table
        for ms, cell, state in self._rows[self._fed :]:
            self.announced += table.feed(ms + self._offset, cell, state)
            self._save()
        self._fed = len(self._rows)
        self.announced += table.wait(self.now + self._offset)
        self._save()
        return table

    def settled(self):
        self.wait(7000)
        return self.table

    @property
    def moves(self):
        return moves_of(self.settled().game)

    @property
    def view(self):
        return self.table.state.view

    def execute(self, command, *args, **options):
        self.announced += getattr(self.settled(), command)(*args, **options)
        self._save()

    def switch_off(self):
        """What is read from now until `switch_on` is lost."""
        assert self.table
        self.journal.close()

    def switch_on(self):
        self.journal = Journal(self.folder, self.setup)
        self._table = self.journal.table
        self._fed, self._offset = len(self._rows), self._table.now - self.now
        self.announced += self._table.scan(self._table.now, self._states)
        self._save()

    def standing(self):
        return dict(self._standing)

    def follow_instructions(self):
        """Follow the table's instructions until there are none. Returns their texts."""
        asked = []
        while instructions := self.settled().state.view.instructions:
            instruction = instructions[0]
            asked.append(instruction.text)
            assert len(asked) < 100, asked[-5:]
            kind = next(
                (figure.kind for figure in self.view.figures if figure.name == instruction.piece), None
            )
            if instruction.origin:
                self.lift(instruction.origin)
            if instruction.target in self._standing:
                self.lift(instruction.target)
            if instruction.target:
                self.place(instruction.target, kind)
            self._in_hand.clear()
        return asked

    def _save(self):
        if self.journal:
            self.journal.save()
