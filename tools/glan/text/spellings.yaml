# Other spellings of one thing. Each key is how the spellings after it are read. Model-written.
#
# A reading's letters and digits take part in every search. Its other characters are signs, which
# folding.py explains. The longest spelling wins, and spaces inside it do not count. A LaTeX
# command that is not listed is read as its name.

# Layout, which says nothing.
"": >-
  \left \right \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl \biggr \middle \limits \nolimits
  \displaystyle \textstyle \scriptstyle \mathrm \mathbf \mathit \mathsf \mathtt \mathbb \mathcal
  \mathscr \mathfrak \mathop \boldsymbol \bm \bf \rm \it \text \textbf \textit \textrm \texttt \textsf
  \textnormal \emph \mbox \operatorname \overline \underline \bar \hat \widehat \tilde \widetilde
  \vec \overrightarrow \dot \ddot \boxed \hline \triangle \bigtriangleup \square \binom \dbinom
  \tbinom \choose \notag \nonumber \! ** // <u> </u> <b> </b> <i> </i> <em> </em> <strong> </strong>
  </sub> </sup> <word> </word> <word/> <wordstart> <wordend>
" ": '\quad \qquad \, \; \: \t ~ \r'
"\n": >-
  \n \\ \newline <br> <br/> [header] [title] [step] [substeps] <|im_end|> <|eot_id|> <|end|>
  <|endoftext|> <end_of_turn> </s> [/INST]
". ": '\dots \ldots \cdots \vdots \ddots \dotsb \dotsc ... … ⋯ ⋮ ⋱'
",": '--- \circ \degree \textdegree \$ \&'
":": '\colon'
"$": '\( \) \[ \]'
"'": "\" \\\" ‘ ’ “ ” 「 」 『 』 ′ \\prime"
"''": ″
"'''": ‴

# Operators and relations.
"+": ⁺ ₊
"-": − – ‐ ‑ ⁻ ₋
"*": '\cdot \times \ast \bullet × · ⋅ ∗ ∙'
"/": '\div \over ÷ ⁄ ∕'
"^": <sup>
"_": '\_ <sub>'
"=": ⁼
"%": '\%'
"<": '\lt'
">": '\gt'
"±": '\pm +/-'
"∓": '\mp'
"≤": '\le \leq \leqq \leqslant <= ≦ ⩽'
"≥": '\ge \geq \geqq \geqslant >= ≧ ⩾'
"≠": '\ne \neq \not= !='
"≈": '\approx \simeq \cong ≒ ≃ ≅'
"≡": '\equiv'
"∼": '\sim'
"∝": '\propto'
"≪": '\ll'
"≫": '\gg'
"∈": '\in \isin'
"∉": '\notin \not\in'
"⊂": '\subset'
"⊆": '\subseteq'
"⊃": '\supset'
"⊇": '\supseteq'
"∪": '\cup \bigcup ⋃'
"∩": '\cap \bigcap ⋂'
"∖": '\setminus \backslash'
"∅": '\emptyset \varnothing'
"∧": '\wedge \land'
"∨": '\vee \lor'
"¬": '\neg \lnot'
"⊕": '\oplus'
"⊗": '\otimes'
"∀": '\forall'
"∃": '\exists'
"⊥": '\perp \bot ⟂'
"∠": '\angle'
"→": '\to \rightarrow \longrightarrow \mapsto -> ⟶ ↦'
"←": '\leftarrow \longleftarrow \gets'
"↔": '\leftrightarrow \longleftrightarrow \rightleftharpoons ⇌'
"⇒": '\Rightarrow \Longrightarrow \implies => ⟹'
"⇔": '\Leftrightarrow \Longleftrightarrow \iff <=> ⟺'

# Brackets. A fraction's ÷ puts a / after the next operand.
"{÷}": '\frac \dfrac \tfrac \cfrac'
"{": '\{ \lbrace'
"}": '\} \rbrace'
"(": ⁽ ₍
")": ⁾ ₎
"[": '\lbrack'
"]": '\rbrack'
"|": '\mid \vert \lvert \rvert ∣'
"||": '\| \Vert \lVert \rVert \parallel ‖ ∥'
"⟨": '\langle 〈'
"⟩": '\rangle 〉'
"⌊": '\lfloor'
"⌋": '\rfloor'
"⌈": '\lceil'
"⌉": '\rceil'

# Functions. After an @, the argument may have brackets or not.
sqrt@: '\sqrt √'
3sqrt@: '\sqrt[3] ∛'
4sqrt@: '\sqrt[4] ∜'
5sqrt@: '\sqrt[5]'
6sqrt@: '\sqrt[6]'
7sqrt@: '\sqrt[7]'
8sqrt@: '\sqrt[8]'
9sqrt@: '\sqrt[9]'
nsqrt@: '\sqrt[n]'
sum@: '\sum \Sigma ∑ Σ'
prod@: '\prod \Pi ∏ Π'
int@: '\int ∫'
intint@: '\iint ∬'
intintint@: '\iiint ∭'
oint@: '\oint ∮'
sin@: '\sin'
cos@: '\cos'
tan@: '\tan'
cot@: '\cot'
sec@: '\sec'
csc@: '\csc'
sinh@: '\sinh'
cosh@: '\cosh'
tanh@: '\tanh'
log@: '\log'
ln@: '\ln'
exp@: '\exp'
lim@: '\lim'
det@: '\det'
"@mod": '\mod \bmod \pmod'

# Symbols, as their names. The $ says that they belong to a formula.
infty$: '\infty ∞'
partial$: '\partial ∂'
nabla$: '\nabla ∇'
hbar$: '\hbar ħ ℏ'
odot$: '\odot ⊙'
l$: '\ell'
a: '\AA'
alpha$: '\alpha α'
beta$: '\beta β'
gamma$: '\gamma \Gamma γ Γ'
delta$: '\delta \Delta δ Δ ∆'
epsilon$: '\epsilon \varepsilon ε ϵ'
zeta$: '\zeta ζ'
eta$: '\eta η'
theta$: '\theta \vartheta \Theta θ ϑ Θ'
kappa$: '\kappa κ'
lambda$: '\lambda \Lambda λ Λ'
mu$: '\mu μ µ'
nu$: '\nu ν'
xi$: '\xi ξ'
pi$: '\pi π'
rho$: '\rho \varrho ρ ϱ'
sigma$: '\sigma σ'
tau$: '\tau τ'
phi$: '\phi \varphi \Phi φ ϕ Φ'
chi$: '\chi χ'
psi$: '\psi \Psi ψ Ψ'
omega$: '\omega \Omega ω Ω'
